from datetime import datetime

from airflow import DAG

dag = DAG("either_version", schedule="@daily", start_date=datetime(2024, 1, 1))
