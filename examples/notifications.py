"""A notification that fails is seen, and can be sent again.

`load` fails on purpose, and so does its alert, because nobody has said where alerts go. Every callback's outcome and
log is stored, so there is no need to turn notifications into tasks:

    etesian callbacks list alerts
    etesian callbacks logs ID
    etesian variables set alerts_file /tmp/alerts.txt
    etesian callbacks retry ID
"""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable


def alert(context):
    """Stands in for a post to a chat service."""
    ti = context["ti"]
    with open(Variable.get("alerts_file"), "a", encoding="utf-8") as channel:
        print(f"{ti.dag_id}.{ti.task_id} failed", file=channel)


with DAG(
    "alerts",
    schedule="@once",
    start_date=datetime(2024, 1, 1),
    default_args={"on_failure_callback": alert},
    doc_md=__doc__,
):
    BashOperator(task_id="load", bash_command="echo this example fails on purpose; exit 1")
