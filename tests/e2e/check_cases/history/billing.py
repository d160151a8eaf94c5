from airflow.sdk import DAG

billing = DAG("billing", schedule="@daily")
manual = DAG("ok_manual", schedule=None)
new = DAG("ok_new", schedule="@daily")
