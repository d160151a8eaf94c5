from etesian.shims.refused import DagCode

__all__ = ["DagCode"]
