"""The XComs that branches and short circuits leave, and the callbacks of the tasks that they skip."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator

from probe import note

CHOOSERS = ["branch", "branch_to_all", "branch_to_none", "closed", "open"]


def look(ti):
    for task_id in CHOOSERS:
        decision = ti.xcom_pull(task_ids=task_id, key="skipmixin_key")
        decision = decision and {key: sorted(ids) for key, ids in decision.items()}
        note(task_id, returned=ti.xcom_pull(task_ids=task_id), decision=decision)


def step(task_id):
    return BashOperator(task_id=task_id, bash_command="true", on_skipped_callback=lambda _: note(task_id, skipped=True))


with DAG("more_branch_xcoms", schedule=None):
    last = PythonOperator(task_id="look", python_callable=look, trigger_rule="all_done")
    BranchPythonOperator(task_id="branch", python_callable=lambda: "left") >> [step("left"), step("right")] >> last
    BranchPythonOperator(task_id="branch_to_all", python_callable=lambda: ["only"]) >> step("only") >> last
    BranchPythonOperator(task_id="branch_to_none", python_callable=lambda: None) >> step("unchosen") >> last
    closed = ShortCircuitOperator(task_id="closed", python_callable=lambda: 0, ignore_downstream_trigger_rules=False)
    closed >> step("below_closed") >> last
    ShortCircuitOperator(task_id="open", python_callable=lambda: "yes") >> last
