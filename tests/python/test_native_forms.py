"""Which tasks are handed to the engine, and which arguments are refused."""

from datetime import datetime, timedelta, timezone

import pytest

from etesian.authoring.dag import DAG
from etesian.exceptions import AirflowException
from etesian.operators.bash import BashOperator
from etesian.operators.empty import EmptyOperator
from etesian.operators.trigger_dagrun import TriggerDagRunOperator
from etesian.sensors.base import BaseSensorOperator, poke_mode_only
from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from etesian.sensors.filesystem import FileSensor
from etesian.sensors.time import DateTimeSensor, DateTimeSensorAsync, TimeDeltaSensor
from etesian.states import State

PLAIN = {
    BashOperator: {"bash_command": "true"},
    TriggerDagRunOperator: {"trigger_dag_id": "other"},
    ExternalTaskSensor: {"external_dag_id": "other"},
    FileSensor: {"filepath": "/in"},
    DateTimeSensor: {"target_time": "{{ ts }}"},
    DateTimeSensorAsync: {"target_time": "{{ ts }}"},
    TimeDeltaSensor: {"delta": timedelta(hours=1)},
}


@pytest.fixture(autouse=True)
def dag(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    with DAG("forms", schedule=None) as dag:
        yield dag


def make(cls, task_id="task", **arguments):
    return cls(task_id=task_id, **{**PLAIN.get(cls, {}), **arguments})


@pytest.mark.parametrize("cls", PLAIN)
def test_only_the_class_as_shipped_is_native(cls, monkeypatch):
    task = make(cls)
    assert task.native_form()
    assert make(type("Own", (cls,), {}), "own", **PLAIN[cls]).native_form() is None
    for owner in (task, cls):
        for name, value in (("execute", lambda *_: None), ("template_fields", ("other",))):
            with monkeypatch.context() as patch:
                patch.setattr(owner, name, value)
                assert task.native_form() is None


@pytest.mark.parametrize(
    "cls, arguments",
    [
        (BashOperator, {"output_processor": str.upper}),
        (BashOperator, {"output_encoding": "latin-1"}),
        (BashOperator, {"bash_command": "missing.sh"}),
        (BashOperator, {"env": {"SCRIPT": "run.sh"}}),
        (BashOperator, {"env": {"N": 1}}),
        (BashOperator, {"skip_on_exit_code": range(1, 9)}),
        (TriggerDagRunOperator, {"conf": "{{ dag_run.conf | tojson }}"}),
        (TriggerDagRunOperator, {"conf": {"when": datetime(2024, 1, 1)}}),
        (TriggerDagRunOperator, {"wait_for_completion": "{{ params.wait }}"}),
        (TriggerDagRunOperator, {"logical_date": "10:00"}),
        (ExternalTaskSensor, {"execution_date_fn": lambda day: day}),
        (ExternalTaskSensor, {"external_task_ids": "{{ params.ids }}"}),
        (ExternalTaskSensor, {"external_task_id": "a", "allowed_states": [None]}),
        (ExternalTaskSensor, {"silent_fail": True}),
        (FileSensor, {"fs_conn_id": "{{ params.connection }}"}),
        (TimeDeltaSensor, {"delta": "{{ params.minutes }}"}),
    ],
)
def test_an_argument_that_needs_python_keeps_the_task_in_python(cls, arguments):
    assert make(cls, **arguments).native_form() is None


def test_arguments_are_spelt_for_the_engine():
    day = timedelta(days=1)
    form = make(ExternalTaskSensor, external_task_id="a", failed_states=[State.FAILED], timeout=day).native_form()
    assert (form["task_ids"], form["failed_states"], form["sensor"]["timeout"]) == (["a"], ["failed"], 86400)
    assert type(form["failed_states"][0]) is str
    tokyo = datetime(2024, 1, 1, 9, tzinfo=timezone(timedelta(hours=9)))
    assert make(DateTimeSensor, "at", target_time=tokyo).native_form()["at"] == "2024-01-01T00:00:00+00:00"
    assert make(BashOperator, "old", skip_exit_code=3).native_form()["skip_exit_codes"] == [3]
    marker = make(ExternalTaskMarker, "mark", external_dag_id="d", external_task_id="t", execution_date=tokyo)
    assert marker.marker_form()["logical_date"] == "2024-01-01T00:00:00+00:00"


def test_a_subclass_of_empty_runs_only_with_a_success_callback():
    class Busy(EmptyOperator):
        def execute(self, context):
            return "ran"

    assert make(Busy).native_form() == {"kind": "empty"}
    assert make(Busy, "watched", on_success_callback=print).native_form() is None


@pytest.mark.parametrize(
    "cls, arguments, named",
    [
        (FileSensor, {"mode": "rescheduled"}, "mode"),
        (FileSensor, {"timeout": -1}, "timeout"),
        (FileSensor, {"timeout": float("nan")}, "timeout"),
        (FileSensor, {"poke_interval": "60"}, "poke_interval"),
        (FileSensor, {"soft_fail": True, "never_fail": True}, "never_fail"),
        (poke_mode_only(type("Stateful", (BaseSensorOperator,), {})), {"mode": "reschedule"}, "reschedule"),
        (ExternalTaskSensor, {"external_task_id": "a", "external_task_group_id": "g"}, "external_task_group_id"),
        (ExternalTaskSensor, {"execution_delta": timedelta(1), "execution_date_fn": print}, "execution_date_fn"),
        (ExternalTaskSensor, {"allowed_states": ["skipped"]}, "skipped"),
        (ExternalTaskSensor, {"failed_states": ["success"]}, "twice"),
        (TriggerDagRunOperator, {"run_after": 20240101}, "run_after"),
    ],
)
def test_a_bad_argument_is_refused_by_name(cls, arguments, named):
    with pytest.raises((AirflowException, TypeError, ValueError), match=named):
        make(cls, **arguments)
