from etesian import timezone
from etesian.config.configuration import airflow_home, conf
from etesian.loading.policies import pod_mutation_hook
from etesian.shims.db import configure_orm
from etesian.shims.sessions import NonScopedSession, Session
from etesian.shims.sessions import made_on_demand as __getattr__  # noqa: F401

__all__ = [
    "AIRFLOW_HOME",
    "DAGS_FOLDER",
    "PLUGINS_FOLDER",
    "TIMEZONE",
    "WEB_COLORS",
    "NonScopedSession",
    "Session",
    "conf",
    "configure_orm",
    "pod_mutation_hook",
]

AIRFLOW_HOME = airflow_home()
DAGS_FOLDER: str = conf.get("core", "dags_folder")
PLUGINS_FOLDER: str = conf.get("core", "plugins_folder")
TIMEZONE = timezone.default_timezone()
WEB_COLORS = {"LIGHTBLUE": "#4d9de0", "LIGHTORANGE": "#FF9933"}
