from etesian.shims.machinery import AccessView, DagAccessEntity
from etesian.shims.refused import AssetDetails as DatasetDetails

__all__ = ["AccessView", "DagAccessEntity", "DatasetDetails"]
