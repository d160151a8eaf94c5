"""In a mapped group, a branch, a short circuit and a trigger rule each deal with one index alone."""

from airflow.exceptions import AirflowSkipException
from airflow.sdk import DAG, task, task_group

from probe import note


@task
def numbers():
    return [1, 2, 3]


@task
def echo(number):
    return number


@task.short_circuit
def is_odd(number):
    return number % 2


@task.branch
def choose(number):
    return "branches.small" if number < 3 else "branches.large"


@task_group
def circuits(number):
    passed = echo(number)
    is_odd(number) >> passed
    return passed


@task_group
def branches(number):
    choose(number) >> [echo.override(task_id=name)(number) for name in ("small", "large")]


@task(trigger_rule="none_failed")
def gather(values, ti=None):
    # Airflow 3.1 leaves a marker object where a task of a group was skipped.
    note(ti.task_id, values=[value for value in values if isinstance(value, int)])


def unless_two(number):
    if number == 2:
        raise AirflowSkipException
    return number


with DAG("map_skips_in_groups"):
    source = numbers()
    gather(circuits.expand(number=source))
    branches.expand(number=source)
    gather(echo.expand(number=source.map(unless_two)))
