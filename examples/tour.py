"""A first DAG: Bash and Python tasks, a group, XComs, a param, a template and a branch.

etesian dags test tour
etesian dags test tour --conf '{"gale_knots": 20}'
"""

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator
from airflow.sdk import DAG, Param, TaskGroup

KNOTS = {"naxos": 24, "paros": 18, "mykonos": 31}


def strongest_wind(ti):
    readings = ti.xcom_pull(task_ids=[f"measure.{island}" for island in KNOTS])
    return max(int(knots) for knots in readings)


def decide(ti, params):
    return "stay_in_port" if ti.xcom_pull(task_ids="strongest") >= params["gale_knots"] else "sail"


with DAG(
    "tour",
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2024, 1, 1, tz="Europe/Athens"),
    catchup=False,
    params={"gale_knots": Param(34, type="integer", minimum=1)},
    doc_md=__doc__,
):
    with TaskGroup("measure") as measure:
        for island, knots in KNOTS.items():
            # The last line that a Bash task prints is its XCom.
            BashOperator(task_id=island, bash_command=f"echo {knots}")

    strongest = PythonOperator(task_id="strongest", python_callable=strongest_wind)
    choose = BranchPythonOperator(task_id="choose", python_callable=decide)
    sail = BashOperator(task_id="sail", bash_command="echo The ferry sails")
    stay = BashOperator(task_id="stay_in_port", bash_command="echo The ferry stays in port")
    report = BashOperator(
        task_id="report",
        # A run that is triggered by hand may have no logical date, and so no `ds`.
        bash_command="echo On {{ ds | default('this day') }} the strongest wind was "
        "{{ ti.xcom_pull(task_ids='strongest') }} knots",
        trigger_rule="none_failed_min_one_success",
    )

    measure >> strongest >> choose >> [sail, stay] >> report
