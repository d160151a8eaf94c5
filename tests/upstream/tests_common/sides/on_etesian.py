"""etesian, through what a team's own tests would call."""

import contextlib
import functools
from unittest import mock

from airflow import settings
from airflow.models import TaskInstance

from etesian.runtime.scratch import scratch


def session():
    made = settings.Session()
    for name in ("add", "merge"):
        setattr(made, name, functools.partial(_unwrapping, getattr(type(made), name), made))
    return made


def _unwrapping(method, made, instance, *args, **kwargs):
    """Tests also hand the session this package's `TaskInstanceWrapper`."""
    return method(made, vars(instance).get("_ti", instance), *args, **kwargs)


def scheduled_form(dag):
    return dag


def store_dag(dag, bundle_name="testing"):
    dag.sync_to_db()
    return dag


def create_run(dag, **arguments):
    return dag.create_dagrun(**arguments)


def manual_interval(dag, date):
    return dag.timetable.infer_manual_data_interval(run_after=date)


def forget_runs():
    scratch.forget()


forget_dags = forget_running = forget_runs


def new_instance(task, ti_type=TaskInstance, **arguments):
    return ti_type(task, **arguments)


def run_instance(ti, task, session=None, **options):
    ti.task = task
    ti.run(**options)
    return ti


def context_of(ti, task):
    ti.task = task
    return ti.get_template_context()


def supervisor():
    """There is none, so a test that scripts its answers or reads its messages fails."""
    return contextlib.nullcontext(mock.MagicMock(asend=mock.AsyncMock()))


def running_instance(task, run, *, try_number, max_tries, map_index, ti_id, task_reschedule_count):
    ti = TaskInstance(task, dag_run=task.dag.create_dagrun(**run), map_index=map_index, state="running")
    ti.try_number, ti.max_tries = try_number, max_tries
    return ti


def run_running_instance(ti, context, pushed):
    """Gives the state, the last message and the error. The task's XComs go into `pushed`."""
    from airflow.models import XCom

    error = None
    ti.try_number -= 1
    added = {name: context[name] for name in context.keys() - ti.get_template_context().keys()}
    made = ti.get_template_context

    def context_with_additions(*args, **kwargs):
        fresh = made(*args, **kwargs)
        fresh.update(added)
        return fresh

    try:
        with mock.patch.object(ti, "get_template_context", context_with_additions):
            ti.run(ignore_all_deps=True)
    except BaseException as raised:
        error = raised
    stored = XCom.get_many(dag_ids=ti.dag_id, run_id=ti.run_id, task_ids=ti.task_id)
    pushed.update({xcom.key: xcom.value for xcom in stored})
    return ti.state, None, error
