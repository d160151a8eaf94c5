from etesian.operators.latest_only import LatestOnlyOperator

__all__ = ["LatestOnlyOperator"]
