from etesian.runtime.context import Context, get_current_context, get_parsing_context
from etesian.utils.operator_helpers import context_merge

__all__ = ["Context", "context_merge", "get_current_context", "get_parsing_context"]
