from etesian.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from etesian.operators.virtualenv import PythonVirtualenvOperator

__all__ = ["BranchPythonOperator", "PythonOperator", "PythonVirtualenvOperator", "ShortCircuitOperator"]
