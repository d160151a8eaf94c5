from etesian.operators.empty import EmptyOperator

__all__ = ["EmptyOperator"]
