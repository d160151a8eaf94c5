import json
import logging

from etesian import timezone
from etesian.config.configuration import airflow_home, conf
from etesian.loading.policies import pod_mutation_hook
from etesian.shims.db import configure_orm
from etesian.shims.sessions import NonScopedSession, Session
from etesian.shims.sessions import made_on_demand as __getattr__  # noqa: F401

__all__ = [
    "AIRFLOW_HOME",
    "DAGS_FOLDER",
    "LOGGING_LEVEL",
    "LOG_FORMAT",
    "PLUGINS_FOLDER",
    "SIMPLE_LOG_FORMAT",
    "TIMEZONE",
    "WEB_COLORS",
    "NonScopedSession",
    "Session",
    "conf",
    "configure_orm",
    "json",
    "pod_mutation_hook",
]

AIRFLOW_HOME = airflow_home()
DAGS_FOLDER: str = conf.get("core", "dags_folder")
PLUGINS_FOLDER: str = conf.get("core", "plugins_folder")
LOGGING_LEVEL = logging.INFO
LOG_FORMAT: str = conf.get("logging", "log_format")
SIMPLE_LOG_FORMAT: str = conf.get("logging", "simple_log_format")
TIMEZONE = timezone.default_timezone()
WEB_COLORS = {"LIGHTBLUE": "#4d9de0", "LIGHTORANGE": "#FF9933"}
