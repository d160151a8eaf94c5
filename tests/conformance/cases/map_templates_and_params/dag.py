"""Expanded literals are templates and expanded results are not; params and a sensor's arguments can be expanded."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, task

from probe import note


@task
def texts():
    return ["{{ ds }}"]


@task
def argument_lists():
    return [["{{ ds }}"]]


@task
def dicts():
    return [{"text": "{{ ds }}"}]


def record(text, fixed=None, ti=None):
    note(f"{ti.task_id}_{ti.map_index}", text=text, fixed=fixed)
    return True


@task
def gather(lines):
    note("gather", lines=list(lines))


with DAG("map_templates_and_params", params={"who": "dag", "where": "here"}):
    task(record, task_id="literal").partial(fixed="{{ ds }}").expand(text=["{{ ds }}"])
    task(record, task_id="result").partial(fixed=texts()).expand(text=texts())
    task(record, task_id="dict").expand_kwargs(dicts())
    PythonOperator.partial(task_id="classic", python_callable=record).expand(op_args=argument_lists())
    PythonSensor.partial(task_id="sensor", python_callable=record).expand(op_args=[["a"], ["b"]])
    say = BashOperator.partial(task_id="say", bash_command="echo {{ params.who }} {{ params.where }}")
    gather(say.expand(params=[{"who": "first"}, {}]).output)
