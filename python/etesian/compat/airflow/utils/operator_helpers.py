from etesian.runtime.context import context_to_airflow_vars
from etesian.utils.operator_helpers import KeywordParameters, determine_kwargs, make_kwargs_callable

__all__ = ["KeywordParameters", "context_to_airflow_vars", "determine_kwargs", "make_kwargs_callable"]
