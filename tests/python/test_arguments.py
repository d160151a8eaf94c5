"""Each argument that is accepted has a test or a reason, and each refusal holds however the argument is given."""

import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from arguments_kit import arguments_of, is_listed, listed_under, rows_under

HEADER = """\
from datetime import datetime, time, timedelta
from airflow import DAG, Asset
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import *
from airflow.operators.subdag import SubDagOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.asset import AssetEventSensor
from airflow.sensors.date_time import DateTimeSensor
from airflow.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.time_sensor import TimeSensor
from airflow.utils.task_group import TaskGroup
def work(): pass
"""
REQUIRED = {
    "AssetEventSensor": "AssetEventSensor(task_id='t', asset=Asset('a'), after='2024-01-01', {})",
    "BaseOperator": "BashOperator(task_id='t', bash_command='true', {})",
    "BashOperator": "BashOperator(task_id='t', bash_command='true', {})",
    "DateTimeSensor": "DateTimeSensor(task_id='t', target_time='2024-01-01', {})",
    "ExternalPythonOperator": "ExternalPythonOperator(task_id='t', python='/p', python_callable=work, {})",
    "ExternalTaskMarker": "ExternalTaskMarker(task_id='t', external_dag_id='e', external_task_id='u', {})",
    "ExternalTaskSensor": "ExternalTaskSensor(task_id='t', external_dag_id='e', {})",
    "FileSensor": "FileSensor(task_id='t', filepath='/x', {})",
    "PythonVirtualenvOperator": "PythonVirtualenvOperator(task_id='t', python_callable=work, {})",
    "SubDagOperator": "SubDagOperator(task_id='t', subdag=DAG('d.t', schedule=None), {})",
    "TaskGroup": "TaskGroup(group_id='g', {})",
    "TimeSensor": "TimeSensor(task_id='t', target_time=time(1), {})",
    "TriggerDagRunOperator": "TriggerDagRunOperator(task_id='t', trigger_dag_id='e', {})",
}


def source(owner, arguments, body="EmptyOperator(task_id='t')"):
    of_dag, body = (arguments, body) if owner == "DAG" else ("", REQUIRED[owner].format(arguments))
    return f"{HEADER}with DAG('d', schedule=None, {of_dag}) as made:\n    outer = TaskGroup('outer')\n    {body}\n"


@pytest.fixture(autouse=True)
def dialect_3(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "3")


def changes(before, after):
    """The values in `after` that differ, by their keys."""
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return {key: new for pair in zip(before, after, strict=True) for key, new in changes(*pair).items()}
    if not isinstance(before, dict) or not isinstance(after, dict):
        return {} if before == after else {"": after}
    keys = (before.keys() | after.keys()) - {"facts", "inferred_dialect", "removed_names"}
    return {inner or key: new for key in keys for inner, new in changes(before.get(key), after.get(key)).items()}


@pytest.mark.parametrize(
    ("owner", "arguments", "changed"),
    [
        ("DAG", "fail_fast=True", {"fail_fast": True}),
        ("DAG", "fail_stop=True", {"fail_fast": True}),
        ("DAG", "max_consecutive_failed_dag_runs=2", {"max_consecutive_failed_runs": 2}),
        ("TaskGroup", "group_display_name='G', tooltip='T'", {"label": "G", "tooltip": "T"}),
        ("TaskGroup", "parent_group=outer", {"id": "outer.g", "parent": "outer"}),
        ("BaseOperator", "task_group=outer", {"task_id": "outer.t", "group": "outer"}),
        ("BaseOperator", "max_active_tis_per_dagrun=2", {"max_active_tis_per_dagrun": 2}),
        ("BaseOperator", "max_retry_delay=9", {"max_retry_delay": 9}),
        ("BaseOperator", "retry_exponential_backoff=2.0", {"retry_backoff": True}),
        ("BaseOperator", "retry_exponential_backoff=1.5", {"retry_backoff": True, "retry_multiplier": 1.5}),
        ("BaseOperator", "wait_for_past_depends_before_skipping=True", {"wait_for_past_depends_before_skipping": True}),
        (
            "BaseOperator",
            "depends_on_past=True, ignore_first_depends_on_past=True",
            {"depends_on_past": True, "ignore_first_depends_on_past": True},
        ),
        (
            "BaseOperator",
            "email='a@x.test', email_on_failure=False",
            {"email": ["a@x.test"], "callbacks": {"retry": ["email_on_retry"]}},
        ),
        ("BaseOperator", "executor='LocalExecutor', executor_config={'KubernetesExecutor': {}}", {}),
        ("BashOperator", "skip_exit_code=7, xcom_push=False", {"skip_exit_codes": 7, "do_xcom_push": False}),
        ("ExternalTaskSensor", "poll_interval=9", {"poke_interval": 9}),
        ("ExternalTaskMarker", "logical_date='a', recursion_depth=2", {"logical_date": "a", "recursion_depth": 2}),
        ("ExternalTaskMarker", "execution_date='a'", {"logical_date": "a"}),
        ("TriggerDagRunOperator", "fail_when_dag_is_paused=True", {"fail_if_paused": True}),
        ("TriggerDagRunOperator", "execution_date='2024-01-01'", {"logical_date": "2024-01-01T00:00:00+00:00"}),
    ],
)
def test_an_argument_reaches_the_engine(folder, owner, arguments, changed):
    assert changes(folder.document(source(owner, "")), folder.document(source(owner, arguments))) == changed


@pytest.mark.parametrize(("owner", "name"), sorted(listed_under("Without effect")))
def test_an_argument_without_effect_is_accepted_and_changes_nothing(folder, owner, name):
    def documents(arguments):
        imported = folder.load(source(owner, arguments), "subject.py")
        found = imported.documents()
        assert (imported.errors, len(found)) == ([], 2 if owner == "SubDagOperator" else 1)
        return found

    assert changes(documents(""), documents(f"{name}='x'")) == {}


REFUSED = [
    (owner, name, stops) for owners, names, _, stops, *_ in rows_under("Refused") for owner in owners for name in names
]
VALUES = {
    "access_control": {"finance": ["can_read"]},
    "executor_config": {"pod_template_file": "big.yaml"},
    "render_template_as_native_obj": True,
}


def refusal(folder, text, name="subject.py"):
    """What is stopped, and the words that say why."""
    imported = folder.load(text, name)
    if documents := imported.documents():
        [task] = documents[0]["tasks"]
        [refused] = task["facts"]["unsupported"]
        assert (refused["is_certain"], task.get("native")) == (True, None)
        return "the task", refused["cause"]
    [error] = imported.errors
    return "the DAG" if error.get("code") == "unsupported-feature" else "the file", error["cause"]


@pytest.mark.parametrize(("owner", "name", "stops"), REFUSED)
def test_a_refused_argument_is_named_however_it_is_given(folder, owner, name, stops):
    value = VALUES.get(name, "ours")
    given = f"{name}={value!r}"
    stopped, cause = refusal(folder, source(owner, given))
    assert (stopped, name in cause) == (stops, True)
    if owner != "BaseOperator":
        return
    mapped = "BashOperator.partial(task_id='t', {}).expand(bash_command=['true'])"
    others = [
        source("DAG", f"default_args=dict({given})", REQUIRED[owner].format("")),
        source("DAG", f"default_args=dict({given})", mapped.format("")),
        source("DAG", "", mapped.format(given)),
        source("DAG", "", f"task({given})(work)()"),
        source("DAG", "", f"task(work).override({given})()"),
    ]
    assert [text for text in others if name not in refusal(folder, text)[1]] == []


def test_an_operators_own_retry_policy_and_airflow_2s_defaults_are_left_alone(folder, monkeypatch):
    own = "class Own(BashOperator):\n    def __init__(self, retry_policy, **rest): super().__init__(**rest)\nwith DAG"
    defaults = "default_args={'retry_policy': 'theirs'}"
    folder.document(source("DAG", defaults, "Own(task_id='t', bash_command='true')").replace("with DAG", own))
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "2")
    assert folder.document(source("DAG", defaults))["dialect"] == 2


def our_classes():
    from etesian import operators, sensors
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator
    from etesian.authoring.task_group import TaskGroup

    yield from (DAG, TaskGroup, BaseOperator)
    for package in (operators, sensors):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            for kind in vars(importlib.import_module(module.name)).values():
                if isinstance(kind, type) and issubclass(kind, BaseOperator) and kind.__module__ == module.name:
                    yield kind


def test_every_other_argument_is_passed_by_some_test():
    """So one that is accepted and then dropped needs a row in docs/arguments.md, with its reason."""
    tests = Path(__file__).parents[1]
    folders = ("e2e/test_*.py", "python/**/test_*.py", "conformance/cases/*/dag.py")
    texts = [file.read_text() for pattern in folders for file in tests.glob(pattern)]
    passed = [(set(re.findall(r"\w+", text)), set(re.findall(r"(\w+)(?:=|['\"]:)", text))) for text in texts]
    listed = listed_under("Without effect") | listed_under("Refused")
    kinds = [kind for kind in our_classes() if not hasattr(kind, "_refusal")]
    untested = []
    for kind in kinds:
        heirs = [heir for heir in kinds if issubclass(heir, kind)]
        for name in arguments_of(kind) - {
            name for base in kind.__bases__ if base in kinds for name in arguments_of(base)
        }:
            names = {heir.__name__ for heir in heirs}
            is_passed = any(name in keywords and names & words for words, keywords in passed)
            if not is_passed and not any(is_listed(heir, name, listed) for heir in heirs):
                untested.append(f"{kind.__name__}({name})")
    assert not untested, ", ".join(untested)
