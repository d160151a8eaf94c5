from etesian.config.configuration import AirflowConfigParser, airflow_home, conf
from etesian.exceptions import AirflowConfigException

__all__ = [
    "AIRFLOW_HOME",
    "AirflowConfigException",
    "AirflowConfigParser",
    "conf",
    "get",
    "getboolean",
    "getfloat",
    "getint",
    "has_option",
]

AIRFLOW_HOME = airflow_home()
get, getboolean, getfloat, getint, has_option = conf.get, conf.getboolean, conf.getfloat, conf.getint, conf.has_option
