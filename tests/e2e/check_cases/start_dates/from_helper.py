from airflow import DAG
from helper import defaults

dag = DAG("from_helper", schedule_interval="@daily", default_args=defaults())
