from etesian.runtime.asset_events import (
    InletEventsAccessors,
    OutletEventAccessor,
    OutletEventAccessors,
    TriggeringAssetEventsAccessor,
)
from etesian.runtime.context import AIRFLOW_VAR_NAME_FORMAT_MAPPING, context_to_airflow_vars, set_current_context
from etesian.runtime.state_store import (
    NEVER_EXPIRE,
    AssetStateStoreAccessor,
    AssetStateStoreAccessors,
    TaskStateStoreAccessor,
)
from etesian.runtime.task_context import ConnectionAccessor, VariableAccessor

__all__ = [
    "AIRFLOW_VAR_NAME_FORMAT_MAPPING",
    "NEVER_EXPIRE",
    "AssetStateStoreAccessor",
    "AssetStateStoreAccessors",
    "ConnectionAccessor",
    "InletEventsAccessors",
    "OutletEventAccessor",
    "OutletEventAccessors",
    "TaskStateStoreAccessor",
    "TriggeringAssetEventsAccessor",
    "VariableAccessor",
    "context_to_airflow_vars",
    "set_current_context",
]
