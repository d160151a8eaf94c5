from etesian.runtime.asset_events import InletEventsAccessors, OutletEventAccessor, OutletEventAccessors
from etesian.runtime.context import Context
from etesian.runtime.task_context import ConnectionAccessor, VariableAccessor
from etesian.shims.contexts import (
    KNOWN_CONTEXT_KEYS,
    AirflowContextDeprecationWarning,
    context_copy_partial,
    context_get_outlet_events,
    context_update_for_unmapped,
    lazy_mapping_from_context,
)
from etesian.utils.operator_helpers import context_merge

__all__ = [
    "KNOWN_CONTEXT_KEYS",
    "AirflowContextDeprecationWarning",
    "ConnectionAccessor",
    "Context",
    "InletEventsAccessors",
    "OutletEventAccessor",
    "OutletEventAccessors",
    "VariableAccessor",
    "context_copy_partial",
    "context_get_outlet_events",
    "context_merge",
    "context_update_for_unmapped",
    "lazy_mapping_from_context",
]
