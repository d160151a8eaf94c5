import random

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator
from airflow.sdk import DAG, task


def diamond(dag_id, choose, rule="all_success"):
    with DAG(dag_id, schedule=None):
        fork = BranchPythonOperator(task_id="fork", python_callable=choose)
        left, right, later = (EmptyOperator(task_id=name) for name in ("left", "right", "right_again"))
        join = EmptyOperator(task_id="join", trigger_rule=rule)
        fork >> left >> join
        fork >> right >> later >> join >> EmptyOperator(task_id="after")


def at_random():
    return random.choice(["left", "right"])


def sometimes_both(params):
    return ["left", "right"] if params else "left"


def any_of_them(params):
    chosen = []
    for name in params:
        chosen.append(name)
    return chosen


diamond("constant", lambda: "left")
diamond("unknown_answer", at_random)
diamond("ok_rule", at_random, rule="none_failed")
diamond("ok_both", sometimes_both)
diamond("ok_list", any_of_them)

with DAG("shortcut", schedule=None):

    @task.branch
    def needs_repair(params):
        if params:
            return "repair"
        return "report"

    fork, report = needs_repair(), EmptyOperator(task_id="report")
    fork >> EmptyOperator(task_id="repair") >> report
    fork >> report

with DAG("ok_latest_only", schedule=None):
    LatestOnlyOperator(task_id="latest") >> [EmptyOperator(task_id=name) for name in "ab"] >> EmptyOperator(task_id="c")
