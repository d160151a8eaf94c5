from datetime import datetime

from airflow.sdk import DAG

dag = DAG("ok_clock_elsewhere", description=f"read at {datetime.now()}", start_date=datetime.fromtimestamp(1.7e9))
