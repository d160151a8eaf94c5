"""Small helpers, most of which DAG files and providers import from `airflow.utils`."""
