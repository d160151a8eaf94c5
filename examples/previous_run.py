"""Today's ledger must not open until the whole of yesterday's has closed.

`depends_on_past` waits for the same task of the previous run, and `wait_for_downstream` for its direct children too,
but neither waits for `close`. `ledger` says `wait_for_previous_run=True`. `ledger_by_hand` gets the same order the
way Airflow needs it: a sensor on its own previous run, and a branch that takes the first run around that sensor.

To see a failed day hold up the later ones, set this before the service first runs the DAG:

    etesian variables set ledger_fails_on 2024-01-02

Then mend it, and rerun only what failed and what that blocked:

    etesian variables delete ledger_fails_on
    etesian dags resume ledger scheduled__2024-01-02T00:00:00+00:00
"""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.dummy import DummyOperator
from airflow.operators.python import BranchPythonOperator
from airflow.sensors.external_task import ExternalTaskSensor

from example_data import DATA

THREE_DAYS = {
    "schedule_interval": "@daily",
    "start_date": datetime(2024, 1, 1),
    "end_date": datetime(2024, 1, 3),
    "catchup": True,
    "doc_md": __doc__,
}


def step(name, work="true", **options):
    """Does its work, then adds a line to the DAG's journal."""
    return BashOperator(
        task_id=name,
        bash_command=f'{work} && mkdir -p "$DATA" && echo {{{{ ds }}}} {name} >> "$DATA/{{{{ dag.dag_id }}}}"',
        env={"DATA": str(DATA), "FAILS_ON": "{{ var.value.get('ledger_fails_on', '') }}"},
        append_env=True,
        **options,
    )


def keep_ledger(**options_of_first):
    """Adds a day's three tasks, and returns the first."""
    first = step("open", **options_of_first)
    first >> step("post", work='[ "$FAILS_ON" != {{ ds }} ]') >> step("close", work="sleep 0.2")
    return first


with DAG("ledger", wait_for_previous_run=True, **THREE_DAYS):
    keep_ledger()


def way_in(execution_date, dag):
    return "first_day" if execution_date == dag.start_date else "yesterday_closed"


with DAG("ledger_by_hand", **THREE_DAYS) as by_hand:
    yesterday_closed = ExternalTaskSensor(
        task_id="yesterday_closed",
        external_dag_id=by_hand.dag_id,
        external_task_id="close",
        execution_delta=timedelta(days=1),
        allowed_states=["success", "skipped"],
    )
    (
        BranchPythonOperator(task_id="which_day", python_callable=way_in)
        >> [DummyOperator(task_id="first_day"), yesterday_closed]
        >> keep_ledger(trigger_rule="none_failed")
    )
