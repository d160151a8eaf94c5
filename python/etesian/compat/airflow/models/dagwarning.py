from etesian.utils.refused import DagWarning

__all__ = ["DagWarning"]
