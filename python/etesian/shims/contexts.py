"""Airflow 2's helpers for a task's context."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from etesian.exceptions import RemovedInAirflow3Warning
from etesian.runtime.asset_events import OutletEventAccessors
from etesian.runtime.context import Context
from etesian.runtime.task_context import REMOVED_NAMES
from etesian.values.params import process_params

DEFAULT_FORMAT_PREFIX = "airflow.ctx."
ENV_VAR_FORMAT_PREFIX = "AIRFLOW_CTX_"
KNOWN_CONTEXT_KEYS = {
    *REMOVED_NAMES,
    *("conn", "dag", "dag_run", "data_interval_end", "data_interval_start", "ds", "ds_nodash", "exception"),
    *("expanded_ti_count", "inlet_events", "inlets", "logical_date", "macros", "map_index_template", "outlet_events"),
    *("outlets", "params", "prev_data_interval_end_success", "prev_data_interval_start_success"),
    *("prev_end_date_success", "prev_start_date_success", "reason", "run_id", "task", "task_instance"),
    *("task_instance_key_str", "templates_dict", "test_mode", "ti", "try_number", "ts", "ts_nodash"),
    *("ts_nodash_with_tz", "var"),
}


class AirflowContextDeprecationWarning(RemovedInAirflow3Warning):
    """Suites name it in their filters. Reading an old name of the context gives no warning here."""


class ExecutionCallableRunner:
    """Calls a function. If that is a generator, the Metadata that it yields goes to the outlets' events."""

    def __init__(self, func: Callable[..., Any], outlet_events: OutletEventAccessors, *, logger: Any = None) -> None:
        self.func, self.outlet_events, self.logger = func, outlet_events, logger

    def run(self, *args: Any, **kwargs: Any) -> Any:
        result = self.func(*args, **kwargs)
        return self.outlet_events.collect(result) if inspect.isgeneratorfunction(self.func) else result


def context_get_outlet_events(context: Mapping[str, Any]) -> Any:
    return context["outlet_events"] if "outlet_events" in context else OutletEventAccessors([])


def context_copy_partial(source: Mapping[str, Any], keys: Collection[str]) -> Context:
    return Context({name: source[name] for name in source if name in keys})


def context_update_for_unmapped(context: Any, task: Any) -> None:
    context["ti"].task = task
    context.update(task=task, params=process_params(context["dag"], task, context["dag_run"].conf))


def lazy_mapping_from_context(source: Mapping[str, Any]) -> Mapping[str, Any]:
    """A context is lazy already."""
    return source
