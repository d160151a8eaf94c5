from etesian.operators.empty import DummyOperator

__all__ = ["DummyOperator"]
