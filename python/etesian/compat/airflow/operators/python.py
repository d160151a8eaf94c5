from etesian.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from etesian.operators.virtualenv import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
    is_venv_installed,
)
from etesian.runtime.context import get_current_context
from etesian.taskflow.decorators import task
from etesian.utils.picklers import PICKLERS as _SERIALIZERS

__all__ = [
    "_SERIALIZERS",
    "BranchExternalPythonOperator",
    "BranchPythonOperator",
    "BranchPythonVirtualenvOperator",
    "ExternalPythonOperator",
    "PythonOperator",
    "PythonVirtualenvOperator",
    "ShortCircuitOperator",
    "get_current_context",
    "is_venv_installed",
    "task",
]
