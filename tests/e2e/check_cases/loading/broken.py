from airflow.sdk import DAG

dag = DAG("broken", schedule=None, tags=[{}["team"]])
