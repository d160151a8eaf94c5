"""Whether .airflowignore holds globs or regular expressions. Each file that is loaded shows as an import error."""

from airflow import DAG

DAG("more_airflowignore", schedule=None)
