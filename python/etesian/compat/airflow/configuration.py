import os

from etesian.config.configuration import AirflowConfigParser, airflow_home, conf
from etesian.exceptions import AirflowConfigException

__all__ = [
    "AIRFLOW_CONFIG",
    "AIRFLOW_HOME",
    "AirflowConfigException",
    "AirflowConfigParser",
    "as_dict",
    "conf",
    "get",
    "get_airflow_home",
    "getboolean",
    "getfloat",
    "getint",
    "getsection",
    "has_option",
    "load_test_config",
    "remove_option",
    "set",
]

AIRFLOW_HOME = airflow_home()
get, getboolean, getfloat, getint, has_option = conf.get, conf.getboolean, conf.getfloat, conf.getint, conf.has_option
getsection, as_dict, set, remove_option = conf.getsection, conf.as_dict, conf.set, conf.remove_option
load_test_config, get_airflow_home = conf.load_test_config, airflow_home
AIRFLOW_CONFIG = os.path.expanduser(os.environ.get("AIRFLOW_CONFIG") or os.path.join(AIRFLOW_HOME, "airflow.cfg"))
