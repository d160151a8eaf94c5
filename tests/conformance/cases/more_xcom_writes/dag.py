"""What BaseXCom hands a backend, and an XCom that one task sets for another."""

from airflow import DAG
from airflow.operators.python import PythonOperator

from probe import note

try:
    from airflow.sdk.execution_time.xcom import XCom
except ImportError:
    from airflow.models.xcom import XCom


def write(dag, run_id):
    note("write", serialized=XCom.serialize_value({"a": [1]}))
    XCom.set(key="count", value=(1, 2), dag_id=dag.dag_id, task_id="memory", run_id=run_id)


def read(ti):
    note("read", count=ti.xcom_pull(task_ids="memory", key="count"))


with DAG("more_xcom_writes", schedule=None):
    (
        PythonOperator(task_id="memory", python_callable=lambda: None)
        >> PythonOperator(task_id="write", python_callable=write)
        >> PythonOperator(task_id="read", python_callable=read)
    )
