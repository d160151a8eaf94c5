from etesian.runtime.context import Context
from etesian.utils.operator_helpers import context_merge

__all__ = ["Context", "context_merge"]
