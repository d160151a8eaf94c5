from etesian.runtime.asset_events import InletEventsAccessors, OutletEventAccessor, OutletEventAccessors
from etesian.runtime.context import Context
from etesian.runtime.task_context import ConnectionAccessor, VariableAccessor
from etesian.utils.operator_helpers import context_merge

__all__ = [
    "ConnectionAccessor",
    "Context",
    "InletEventsAccessors",
    "OutletEventAccessor",
    "OutletEventAccessors",
    "VariableAccessor",
    "context_merge",
]
