from dataclasses import dataclass
from typing import TypedDict

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, TaskGroup, task

SOURCE = "extrct"


class Stats(TypedDict):
    rows: int
    path: str


@dataclass
class Batch:
    size: int

    @property
    def is_empty(self):
        return not self.size


@task
def count() -> Stats:
    return {"rows": 1, "path": "p"}


@task
def batch() -> Batch:
    return Batch(1)


@task
def count_and_push(ti) -> Stats:
    ti.xcom_push("extra", 1)
    return {"rows": 1, "path": "p"}


@task
def show(value):
    print(value)


def echo(task_id, expression):
    return BashOperator(task_id=task_id, bash_command="echo {{ " + expression + " }}")


def by_constant(**context):
    print(context["ti"].xcom_pull(task_ids=SOURCE))


def by_argument(ti, source):
    print(ti.xcom_pull(task_ids=source))


def if_there(ti):
    print(ti.xcom_pull(task_ids="backup") or "none")


def reads_field(ti):
    stats = ti.xcom_pull(task_ids="count")
    print(stats["rows"], stats["bytes"], stats.get("anything"))


with DAG("sources", schedule=None):
    extract = echo("extract", "ds")
    with TaskGroup("staging"):
        clean = echo("clean", "ds")
    (
        [extract, clean]
        >> echo("no_prefix", "ti.xcom_pull(task_ids='clean')")
        >> echo("in_a_list", "ti.xcom_pull(['extract', 'unheard_of']) | join(',')")
        >> PythonOperator(task_id="by_constant", python_callable=by_constant)
        >> PythonOperator(task_id="by_argument", python_callable=by_argument, op_kwargs={"source": "extracts"})
        >> PythonOperator(task_id="if_there", python_callable=if_there)
        >> echo("ok_far_above", "ti.xcom_pull('extract')")
        >> echo("ok_other_dag", "ti.xcom_pull(dag_id='other', task_ids='anything')")
    )
    echo("beside", "ti.xcom_pull(task_ids='extract')")
    echo("before", "ti.xcom_pull(task_ids='extract')") >> extract
    echo("ok_earlier_run", "ti.xcom_pull(task_ids='extract', include_prior_dates=True)")

with DAG("keys", schedule=None):
    stats, made, pushed = count(), batch(), count_and_push()
    show.override(task_id="argument")(stats["row"])
    show.override(task_id="not_spread")(made["size"])
    stats >> echo("key", "ti.xcom_pull(task_ids='count', key='total')")
    BashOperator(task_id="formatted", bash_command=f"cat {stats['pth']}").set_upstream(stats)
    stats >> PythonOperator(task_id="in_code", python_callable=reads_field)
    made >> echo("attribute", "ti.xcom_pull('batch').sise")
    show.override(task_id="ok_key")(stats["rows"])
    show.override(task_id="ok_pushed")(pushed["extra"])
    made >> echo("ok_property", "ti.xcom_pull('batch').is_empty")
    stats >> echo("ok_method", "ti.xcom_pull('count').get('other')")
