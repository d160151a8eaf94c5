from etesian.runtime.context import context_to_airflow_vars

__all__ = ["context_to_airflow_vars"]
