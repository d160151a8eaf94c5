import re

from airflow import __version__
from airflow.sdk import PokeReturnValue, timezone  # noqa: F401

_VERSION = tuple(int(part) for part in __version__.split(".")[:3])
XCOM_RETURN_KEY = "return_value"


def get_base_airflow_version_tuple():
    return _VERSION


def __getattr__(name):
    """AIRFLOW_V_3_2_PLUS is true from 3.2 on, and AIRFLOW_V_3_0_1 in that release alone."""
    if found := re.fullmatch(r"AIRFLOW_V_([\d_]+?)(_PLUS)?", name):
        wanted = tuple(map(int, found[1].split("_")))
        return wanted <= _VERSION if found[2] else wanted == _VERSION
    from tests_common.test_utils import compat

    return getattr(compat, name)
