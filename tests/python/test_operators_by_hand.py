"""A team's test calls `execute` or `poke` itself, with a dict and mocks, and sees what it would see in Airflow."""

import asyncio
import importlib
from datetime import datetime, time, timedelta, timezone
from unittest import mock

import pytest

from etesian import COMPAT_FOLDER
from etesian.authoring.dag import DAG
from etesian.client import engine
from etesian.exceptions import (
    AirflowException,
    DagRunTriggerException,
    DownstreamTasksSkipped,
    ExternalTaskFailedError,
    TaskDeferred,
)
from etesian.hooks.subprocess import SubprocessResult
from etesian.operators import answers
from etesian.operators.bash import BashOperator
from etesian.operators.empty import EmptyOperator
from etesian.operators.latest_only import LatestOnlyOperator
from etesian.operators.python import BranchPythonOperator, PythonOperator
from etesian.operators.trigger_dagrun import TriggerDagRunOperator
from etesian.sensors.external_task import ExternalTaskSensor
from etesian.sensors.filesystem import FileSensor
from etesian.sensors.time import DateTimeSensorAsync, TimeDeltaSensor, TimeSensor, WaitSensor
from etesian.sensors.triggers import DirectoryFileDeleteTrigger

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
CENTURY = timedelta(days=36500)


@pytest.fixture
def dag(folder, monkeypatch):
    monkeypatch.syspath_prepend(COMPAT_FOLDER)
    with DAG("by_hand", schedule="@daily", start_date=DAY) as made:
        made.dialect = 3
        yield made


@pytest.mark.parametrize("module", ["airflow.operators.bash", "airflow.providers.standard.operators.bash"])
def test_a_patch_under_airflows_path_reaches_the_operator_while_it_lasts(dag, module):
    with mock.patch.object(importlib.import_module(module), "SubprocessHook") as hook:
        hook.return_value.run_command.return_value = SubprocessResult(0, "mocked")
        assert BashOperator(task_id="a", bash_command="echo real").execute({}) == "mocked"
    assert BashOperator(task_id="b", bash_command="echo real").execute({}) == "real"


@pytest.mark.parametrize(
    ("sensor", "arguments", "trigger", "expected"),
    [
        (DateTimeSensorAsync, {"target_time": DAY}, "DateTimeTrigger", {"moment": DAY}),
        (TimeSensor, {"target_time": time(1), "end_from_trigger": True}, "DateTimeTrigger", {"end_from_trigger": True}),
        (TimeDeltaSensor, {"delta": CENTURY}, "DateTimeTrigger", {"moment": DAY + CENTURY}),
        (WaitSensor, {"time_to_wait": 5}, "DateTimeTrigger", {"end_from_trigger": True}),
        (FileSensor, {"filepath": "no/such/file"}, "FileTrigger", {"filepath": "/no/such/file"}),
        (ExternalTaskSensor, {"external_dag_id": "e"}, "WorkflowTrigger", {"logical_dates": [DAY]}),
    ],
)
def test_a_deferrable_sensor_defers_to_airflows_trigger(dag, sensor, arguments, trigger, expected):
    with pytest.raises(TaskDeferred) as raised:
        sensor(task_id="s", deferrable=True, **arguments).execute({"logical_date": DAY, "data_interval_end": DAY})
    path, given = raised.value.trigger.serialize()
    assert (path.rpartition(".")[2], raised.value.method_name) == (trigger, "execute_complete")
    assert {name: given[name] for name in expected} == expected


def test_an_external_sensor_asks_the_contexts_ti(dag):
    sensor = ExternalTaskSensor(task_id="s", external_dag_id="e", external_task_id="t", failed_states=["failed"])
    context = {"logical_date": DAY, "ti": mock.MagicMock()}
    context["ti"].get_ti_count.side_effect = [0, 0, 0, 1, 1]
    assert (sensor.poke(context), sensor.poke(context)) == (False, True)
    with pytest.raises(ExternalTaskFailedError):
        sensor.poke(context)


def test_a_trigger_operator_raises_its_order_or_calls_trigger_dag(dag):
    task = TriggerDagRunOperator(task_id="t", trigger_dag_id="e", conf='{"a": 1}', trigger_run_id="r", logical_date=DAY)
    with pytest.raises(DagRunTriggerException) as raised:
        task.execute({})
    assert (raised.value.dag_run_id, raised.value.conf, raised.value.logical_date) == ("r", {"a": 1}, DAY)
    with pytest.raises(AirflowException, match="is failed"):
        task.execute_complete({}, ("path", {"run_ids": ["r"], "r": "failed"}))
    dag.dialect = 2
    with mock.patch("airflow.operators.trigger_dagrun.trigger_dag") as trigger_dag:
        task.execute({"ti": mock.Mock()})
    assert trigger_dag.call_args.kwargs["execution_date"] == DAY


def test_a_branch_with_a_mock_for_its_ti_names_what_it_skips(dag):
    branch = BranchPythonOperator(task_id="b", python_callable=lambda: "left")
    branch >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    with pytest.raises(DownstreamTasksSkipped) as raised:
        branch.execute({"ti": mock.Mock(task=branch, map_index=-1)})
    assert raised.value.tasks == [("right", -1)]


def test_a_task_that_a_branch_has_passed_over_stays_skipped_when_it_is_run(dag, monkeypatch):
    monkeypatch.setattr(engine, "stand_in", None)
    branch = BranchPythonOperator(task_id="b", python_callable=lambda: "left")
    branch >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    run = dag.create_dagrun(state="running", logical_date=DAY)
    for task_id in ("b", "left", "right"):
        run.get_task_instance(task_id).run()
    states = {ti.task_id: ti.state for ti in run.get_task_instances()}
    dag.clear()
    assert states == {"b": "success", "left": "success", "right": "skipped"}


@pytest.mark.parametrize(("hours_later", "followed"), [(1, ["below"]), (25, [])])
def test_latest_only_goes_by_the_tests_clock(dag, hours_later, followed):
    latest = LatestOnlyOperator(task_id="latest")
    latest >> EmptyOperator(task_id="below")
    run = mock.Mock(run_type="scheduled", data_interval_start=DAY, data_interval_end=DAY)
    with mock.patch("etesian.timezone.utcnow", return_value=DAY + timedelta(hours=hours_later)):
        assert latest.choose_branch({"dag_run": run}) == followed


def test_a_function_that_is_resumed_with_an_answer_must_read_it_once(dag):
    def resume(function):
        event = {"chosen_options": ["yes"], "params_input": {}, "responded_at": DAY}
        event |= {"responded_by_user": None, "timedout": False}
        task = PythonOperator(task_id=f"t{len(dag.tasks)}", python_callable=function)
        return task.resume_with_input({}, event, key="go?", options=["yes"], params={}, answered=[])

    def take():
        return answers.answer_log_var.get().take("go?")["chosen_options"]

    assert resume(take) == ["yes"]
    with pytest.raises(ValueError, match="read already"):
        resume(lambda: take() + take())
    with pytest.raises(RuntimeError, match="never read"):
        resume(lambda: None)


def test_of_two_triggers_on_one_listing_only_one_takes_the_file(tmp_path):
    trigger = DirectoryFileDeleteTrigger(directory=str(tmp_path), filename="ready")
    (tmp_path / "ready").touch()

    async def twice():
        listing = await anext(trigger.open_shared_stream(trigger.serialize()[1]))

        async def stream():
            yield listing

        return [event.payload for _ in range(2) async for event in trigger.filter_shared_stream(stream())]

    assert asyncio.run(twice()) == [{"filepath": str(tmp_path / "ready")}]
    assert not (tmp_path / "ready").exists()
