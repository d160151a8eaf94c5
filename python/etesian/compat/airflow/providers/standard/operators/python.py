from etesian.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from etesian.operators.python import deprecated_current_context as get_current_context
from etesian.operators.virtualenv import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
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
]

share_names(__name__, "etesian.operators.python", "context_merge")
share_names(__name__, "etesian.operators.virtualenv", "PackageIndexHook prepare_virtualenv")
