from airflow.listeners import hookimpl

__all__ = ["hookimpl"]
