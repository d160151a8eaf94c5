from etesian.shims.refused import DagWarning

__all__ = ["DagWarning"]
