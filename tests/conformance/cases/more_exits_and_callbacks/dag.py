"""What sys.exit does to a task, what a callback finds in its context, and what follows a callback that raises."""

import sys
from datetime import timedelta

from airflow import DAG
from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator

from probe import note


def report(event):
    def callback(context):
        ti = context["ti"]
        note(ti.task_id, event=event, try_number=ti.try_number)
        if event != "execute":  # Airflow 2's `dags test`, unlike its scheduler, never marks the task as running.
            note(ti.task_id, state=str(ti.state))

    return callback


def broken(context):
    raise RuntimeError("the pager is down")


def raises(error):
    raise error


def run_ended(context):
    note("run", reason=context.get("reason"), dag_id=context["dag"].dag_id)


EVENTS = ("execute", "success", "failure", "retry", "skipped")
DEFAULTS = {f"on_{event}_callback": report(event) for event in EVENTS} | {"retry_delay": timedelta(0)}

with DAG("more_exits_and_callbacks", schedule=None, default_args=DEFAULTS, on_failure_callback=run_ended):
    for name, code in {"exit_zero": 0, "exit_none": None, "exit_three": 3, "exit_text": "bad input"}.items():
        PythonOperator(task_id=name, python_callable=lambda code=code: sys.exit(code), retries=1)
    PythonOperator(task_id="value_error", python_callable=raises, op_args=[ValueError()], retries=1)
    PythonOperator(task_id="fatal", python_callable=raises, op_args=[AirflowFailException()], retries=1)
    # Airflow 2.11 also calls a skipped task's success callback, which is a fault not to repeat.
    PythonOperator(task_id="skips", python_callable=raises, op_args=[AirflowSkipException()], on_success_callback=None)
    PythonOperator(
        task_id="broken_before", python_callable=lambda: None, on_execute_callback=[broken, report("execute")]
    )
    PythonOperator(task_id="broken_after", python_callable=lambda: None, on_success_callback=[broken, report("next")])
    BashOperator(task_id="bash_fails", bash_command="exit 1")
    BashOperator(task_id="bad_template", bash_command="echo {{ nothing }}", retries=1)
    EmptyOperator(task_id="empty")
