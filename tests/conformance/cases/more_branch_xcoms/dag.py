"""The XComs that branches and short circuits leave, and the callbacks of the tasks that they skip."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from probe import note

CHOOSERS = ["branch", "branch_to_all", "branch_to_none", "closed", "open", "closed_leaf"]

def look(ti):
    for task_id in CHOOSERS:
        decision = ti.xcom_pull(task_ids=task_id, key="skipmixin_key")
        decision = decision and {key: sorted(ids) for key, ids in decision.items()}
        note(task_id, returned=ti.xcom_pull(task_ids=task_id), decision=decision)

def step(task_id):
    return BashOperator(task_id=task_id, bash_command="true", on_skipped_callback=lambda _: note("skipped", id=task_id))

with DAG("more_branch_xcoms", schedule=None):
    branch = BranchPythonOperator(task_id="branch", python_callable=lambda: "left")
    branch >> [step("left"), step("right")]
    branch_to_all = BranchPythonOperator(task_id="branch_to_all", python_callable=lambda: ["only"])
    branch_to_all >> step("only")
    branch_to_none = BranchPythonOperator(task_id="branch_to_none", python_callable=lambda: None)
    branch_to_none >> step("unchosen")
    closed = ShortCircuitOperator(task_id="closed", python_callable=lambda: 0, ignore_downstream_trigger_rules=False)
    below_closed = closed >> step("below_closed")
    opened = ShortCircuitOperator(task_id="open", python_callable=lambda: "yes")
    leaf = ShortCircuitOperator(task_id="closed_leaf", python_callable=lambda: 0)
    last = PythonOperator(task_id="look", python_callable=look, trigger_rule="all_done")
    first = step("first")
    first >> [branch, branch_to_all, branch_to_none]
    [below_closed, opened] >> last
