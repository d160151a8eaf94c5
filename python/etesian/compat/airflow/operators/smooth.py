from etesian.operators.empty import SmoothOperator

__all__ = ["SmoothOperator"]
