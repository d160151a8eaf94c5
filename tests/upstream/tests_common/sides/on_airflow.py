"""Airflow 3.3.2, through its metadata database and its private task runner."""

import uuid
from unittest import mock

from airflow import settings
from airflow.models import DagModel, DagRun, TaskInstance
from airflow.models.dag_version import DagVersion
from airflow.models.dagbundle import DagBundleModel
from airflow.models.serialized_dag import SerializedDagModel
from airflow.sdk.execution_time import task_runner
from airflow.serialization.definitions.dag import SerializedDAG
from airflow.serialization.serialized_objects import DagSerialization, LazyDeserializedDAG, create_scheduler_operator
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import delete


def session():
    return settings.Session()


def scheduled_form(dag):
    if isinstance(dag, SerializedDAG):
        return dag
    return DagSerialization.deserialize_dag(DagSerialization.serialize_dag(dag))


def store_dag(dag, bundle_name="testing"):
    with create_session() as session:
        session.merge(DagBundleModel(name=bundle_name))
        session.flush()
        SerializedDAG.bulk_write_to_db(bundle_name, None, [dag], session=session)
        SerializedDagModel.write_dag(LazyDeserializedDAG.from_dag(dag), bundle_name, session=session)
    return scheduled_form(dag)


def create_run(dag, **arguments):
    arguments.setdefault("triggered_by", DagRunTriggeredByType.TEST)
    arguments.setdefault("session", session())
    run = scheduled_form(dag).create_dagrun(**arguments)
    arguments["session"].commit()
    return run


def manual_interval(dag, date):
    return scheduled_form(dag).timetable.infer_manual_data_interval(run_after=date)


def forget_runs():
    session().rollback()
    with create_session() as open_session:
        open_session.execute(delete(TaskInstance))
        open_session.execute(delete(DagRun))


def forget_dags():
    forget_runs()
    with create_session() as session:
        for model in SerializedDagModel, DagVersion, DagModel:
            session.execute(delete(model))


def new_instance(task, ti_type=TaskInstance, **arguments):
    dag = getattr(task, "get_dag", lambda: None)()
    return ti_type(scheduled_form(dag).get_task(task.task_id) if dag else create_scheduler_operator(task), **arguments)


def run_instance(ti, task, session=None, **options):
    from airflow.sdk.definitions.dag import _run_task

    settings.Session().commit()
    ti.refresh_from_task(scheduled_form(task.dag).get_task(task.task_id))
    if not ti.check_and_change_state_before_execution(**options):
        return ti
    stored = TaskInstance.get_task_instance(ti.dag_id, ti.run_id, ti.task_id, ti.map_index)
    result = _run_task(ti=stored or ti, task=task)
    ti.refresh_from_db()
    if result.error:
        raise result.error
    return result.ti


def context_of(ti, task):
    from airflow.cli.commands.task_command import _get_template_context
    from airflow.utils.context import ConnectionAccessor, VariableAccessor

    context = _get_template_context(ti, task)
    # No supervisor runs, so these go to the database.
    vars(context["ti"]).update(xcom_push=ti.xcom_push, xcom_pull=ti.xcom_pull)
    variables = {"json": VariableAccessor(deserialize_json=True), "value": VariableAccessor(deserialize_json=False)}
    context.update(conn=ConnectionAccessor(), var=variables, test_mode=ti.test_mode)
    return context


def supervisor():
    comms = mock.create_autospec(task_runner.CommsDecoder, instance=True)
    return mock.patch.object(task_runner, "SUPERVISOR_COMMS", comms, create=True)


def running_instance(task, run, *, try_number, max_tries, map_index, ti_id, task_reschedule_count):
    from airflow.sdk.api.datamodels import _generated as models

    start, end = run.pop("data_interval") or (None, None)
    unset = {"end_date": None, "partition_key": None, "consumed_asset_events": []}
    from_server = models.TIRunContext(
        dag_run=models.DagRun(dag_id=task.dag_id, data_interval_start=start, data_interval_end=end, **unset, **run),
        task_reschedule_count=task_reschedule_count,
        max_tries=max_tries,
        should_retry=try_number <= max_tries,
    )
    return task_runner.RuntimeTaskInstance.model_construct(
        id=ti_id or uuid.uuid4(),
        dag_version_id=uuid.uuid4(),
        dag_id=task.dag_id,
        task_id=task.task_id,
        run_id=run["run_id"],
        try_number=try_number,
        map_index=map_index,
        task=task,
        max_tries=max_tries,
        start_date=run["start_date"],
        bundle_instance=mock.MagicMock(),
        _ti_context_from_server=from_server,
    )


def run_running_instance(ti, context, pushed):
    """Gives the state, the last message and the error. The task's XComs go into `pushed`."""
    import structlog
    from airflow.sdk.execution_time.xcom import XCom

    with (
        mock.patch.object(XCom, "set", lambda key, value, **_: pushed.__setitem__(key, value)),
        mock.patch.object(XCom, "get_one", lambda *, key, **_: pushed.get(key)),
    ):
        return task_runner.run(ti, context, structlog.get_logger(logger_name="task"))


def forget_running():
    """A running instance is stored nowhere."""
