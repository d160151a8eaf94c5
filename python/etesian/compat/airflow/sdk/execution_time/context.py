from etesian.runtime.asset_events import (
    InletEventsAccessors,
    OutletEventAccessor,
    OutletEventAccessors,
    TriggeringAssetEventsAccessor,
)
from etesian.runtime.context import context_to_airflow_vars

__all__ = [
    "InletEventsAccessors",
    "OutletEventAccessor",
    "OutletEventAccessors",
    "TriggeringAssetEventsAccessor",
    "context_to_airflow_vars",
]
