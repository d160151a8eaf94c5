from etesian.operators.environments import is_venv_installed
from etesian.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from etesian.operators.virtualenv import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
from etesian.runtime.context import get_current_context
from etesian.taskflow.decorators import task
from etesian.utils.patching import share_names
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

share_names(__name__, "etesian.operators.python", "context_merge")
share_names(__name__, "etesian.operators.virtualenv", "PackageIndexHook prepare_virtualenv")
