from airflow.sdk import DAG

second = DAG("twice", schedule=None)
