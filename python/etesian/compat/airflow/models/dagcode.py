from etesian.utils.refused import DagCode

__all__ = ["DagCode"]
