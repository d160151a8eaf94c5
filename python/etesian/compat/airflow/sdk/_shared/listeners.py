from airflow.listeners import hookimpl as hookimpl
