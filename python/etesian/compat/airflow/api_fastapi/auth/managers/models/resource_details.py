from etesian.shims.machinery import AccessView, DagAccessEntity
from etesian.shims.refused import AssetAliasDetails, AssetDetails

__all__ = ["AccessView", "AssetAliasDetails", "AssetDetails", "DagAccessEntity"]
