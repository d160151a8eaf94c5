"""How dates and the run print, from a template and from Python."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import note

FORMS = [
    "logical_date",
    "data_interval_start",
    "logical_date.add(days=1)",
    "logical_date + macros.timedelta(hours=1)",
    "logical_date.in_timezone('Asia/Tokyo')",
    "logical_date.tzinfo",
    "dag_run.logical_date",
    "dag_run.data_interval_end",
    "dag_run.run_type",
    "dag_run.conf",
    "dag.start_date",
    "macros.datetime(2024, 1, 2)",
    "ts_nodash_with_tz",
    "prev_data_interval_start_success",
    "task_instance_key_str",
    "ti.try_number",
    "params",
]


def look(logical_date, dag_run):
    note("python", printed=str(logical_date), formatted=f"{logical_date}", type=type(logical_date).__name__)
    note("python", run_type=f"{dag_run.run_type}", is_manual=dag_run.run_type == "manual")


with DAG("more_printed_dates", schedule="0 3 * * *", start_date=datetime(2024, 1, 1), params={"depth": 3}):
    PythonOperator(task_id="python", python_callable=look)
    for index, form in enumerate(FORMS):
        BashOperator(task_id=f"form_{index}", bash_command=f'echo "{form} = {{{{ {form} }}}}" > $CASE_OUT/{index:02}')
