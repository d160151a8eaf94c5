"""What `airflow_local_settings` may hold that etesian would not honour."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from etesian.authoring import settings
from etesian.authoring.errors import Place, Unsupported

# Airflow lets the module replace its own variables. Those that decide a result, with the setting behind each.
_VARIABLES = {
    "ALLOW_FUTURE_EXEC_DATES": ("scheduler", "allow_trigger_in_future"),
    "CHECK_SLAS": ("core", "check_slas"),
    "DAGS_FOLDER": ("core", "dags_folder"),
    "HIDE_SENSITIVE_VAR_CONN_FIELDS": ("core", "hide_sensitive_var_conn_fields"),
    "PLUGINS_FOLDER": ("core", "plugins_folder"),
    "SQL_ALCHEMY_CONN": ("database", "sql_alchemy_conn"),
    "TIMEZONE": ("core", "default_timezone"),
    "USE_JOB_SCHEDULE": ("scheduler", "use_job_schedule"),
}


def exported(module: Any, name: str) -> Any:
    """As in Airflow, what a local settings module leaves out of its `__all__` does not count."""
    is_hidden = getattr(module, "__name__", "") == "airflow_local_settings" and name not in getattr(
        module, "__all__", (name,)
    )
    return None if is_hidden else getattr(module, name, None)


def refuse_replaced_variables(module: ModuleType) -> None:
    for name, (section, key) in _VARIABLES.items():
        value = exported(module, name)
        if value is not None and str(value).lower() != (settings.text(section, key) or "").lower():
            cause = f"{name} in airflow_local_settings is not supported"
            raise Unsupported(cause, f"set [{section}] {key} instead", Place(module.__file__ or "", 1))


def refuse_own_import_timeout(hook: Callable[[str], Any], file: str, place: Place) -> None:
    """The engine sets the limit before the file's process starts, so it cannot ask the hook."""
    wanted, limit = hook(file), float(settings.text("core", "dagbag_import_timeout") or 30)
    if wanted is not None and max(wanted, 0) != max(limit, 0):
        raise Unsupported(
            f"get_dagbag_import_timeout is not supported, and gives this file {wanted} s in place of {limit:g} s",
            "remove it, and set [core] dagbag_import_timeout to the longest that any file needs",
            place,
        )
