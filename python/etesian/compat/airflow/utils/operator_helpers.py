from etesian.runtime.context import AIRFLOW_VAR_NAME_FORMAT_MAPPING, context_to_airflow_vars
from etesian.shims.contexts import DEFAULT_FORMAT_PREFIX, ENV_VAR_FORMAT_PREFIX, ExecutionCallableRunner
from etesian.utils.operator_helpers import KeywordParameters, determine_kwargs, make_kwargs_callable

__all__ = [
    "AIRFLOW_VAR_NAME_FORMAT_MAPPING",
    "DEFAULT_FORMAT_PREFIX",
    "ENV_VAR_FORMAT_PREFIX",
    "ExecutionCallableRunner",
    "KeywordParameters",
    "context_to_airflow_vars",
    "determine_kwargs",
    "make_kwargs_callable",
]
