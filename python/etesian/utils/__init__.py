"""Small helpers that DAG files and providers import from `airflow.utils`."""
