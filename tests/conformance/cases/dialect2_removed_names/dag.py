"""The context names that Airflow 3 removed, in templates and in Python. Only schedule_interval tells the dialect."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import note

NAMES = """
    execution_date next_execution_date prev_execution_date prev_execution_date_success next_ds next_ds_nodash
    prev_ds prev_ds_nodash yesterday_ds yesterday_ds_nodash tomorrow_ds tomorrow_ds_nodash run_id test_mode
""".split()


def look(execution_date, ti, dag_run, **context):
    note("python", execution_date=execution_date.isoformat(), day=execution_date.strftime("%d"))
    note("python", on_instance=ti.execution_date.isoformat(), on_run=dag_run.execution_date.isoformat())
    note("python", setting=context["conf"].get("core", "default_timezone"))
    note("python", **{name: str(context[name]) for name in NAMES[1:]})


with DAG("dialect2_removed_names", schedule_interval="0 3 * * *", start_date=datetime(2024, 1, 1)):
    PythonOperator(task_id="python", python_callable=look)
    lines = "".join(f"echo '{name} = {{{{ {name} }}}}'; " for name in NAMES)
    BashOperator(task_id="template", bash_command=f"({lines}) >> $CASE_OUT/template")
    BashOperator(task_id="environment", bash_command="env | grep ^AIRFLOW_CTX_ | sort >> $CASE_OUT/environment")
