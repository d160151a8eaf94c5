from airflow import DAG
from airflow.operators.subdag import SubDagOperator

with DAG("parent", schedule=None):
    SubDagOperator(task_id="child", subdag=DAG("parent.child", schedule_interval=None))
