from etesian.operators.bash import BashOperator

__all__ = ["BashOperator"]
