from etesian.runtime.context import AirflowParsingContext, Context, get_current_context, get_parsing_context
from etesian.taskflow.decorated import KNOWN_CONTEXT_KEYS as KNOWN_CONTEXT_KEYS
from etesian.utils.helpers import render_template_as_native, render_template_to_string
from etesian.utils.operator_helpers import context_merge

__all__ = [
    "AirflowParsingContext",
    "Context",
    "context_merge",
    "get_current_context",
    "get_parsing_context",
    "render_template_as_native",
    "render_template_to_string",
]
