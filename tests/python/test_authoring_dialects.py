"""Which dialect a DAG gets, and what follows from it."""

import importlib
import sys
from pathlib import Path

import pytest

from etesian import dialect

HEADER = """\
from datetime import datetime
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
"""
OLD_IMPORT = "from airflow.operators.dummy_operator import DummyOperator\n"


def source(top="", dag="schedule='@daily'", task="pass"):
    return f"{HEADER}{top}\nwith DAG('d', start_date=datetime(2024, 1, 1), {dag}) as dag:\n    {task}\n"


def bash(command):
    return f"BashOperator(task_id='t', bash_command={command!r})"


def python(function, extra=""):
    return f"PythonOperator(task_id='t', python_callable={function}, {extra})"


@pytest.mark.parametrize(
    ("parts", "inferred"),
    [
        ({}, None),
        ({"top": OLD_IMPORT}, 2),
        ({"top": "from airflow.operators import python_operator"}, 2),
        ({"top": "import airflow.hooks.base_hook"}, 2),
        ({"top": "def later():\n    from airflow.contrib.hooks import absent"}, 2),
        ({"top": "import airflow\nairflow.utils.dates.days_ago(1)"}, 2),
        ({"top": "from airflow.sdk import task"}, 3),
        ({"top": "from airflow.providers.standard.operators.empty import EmptyOperator"}, None),
        ({"top": f"try:\n    {OLD_IMPORT}except ImportError:\n    pass"}, None),
        ({"top": f"'''{OLD_IMPORT}'''  # schedule_interval"}, None),
        ({"dag": "schedule_interval=None"}, 2),
        ({"dag": "concurrency=1"}, 2),
        ({"dag": "default_args={'provide_context': True}", "task": python("print")}, 2),
        ({"task": bash("echo {{ execution_date }}")}, 2),
        ({"task": bash("{% if next_ds > ds %}true{% endif %}")}, 2),
        ({"task": bash("echo {{ dag_run.execution_date }}")}, 2),
        ({"task": bash("echo execution_date {{ params.next_ds }} {{ dag_run.conf }} {{ 'prev_ds' }}")}, None),
        ({"task": bash("{% set next_ds = 1 %}{{ next_ds }}")}, None),
        ({"task": bash("{{ prev_ds }}"), "dag": "user_defined_macros={'prev_ds': 1}"}, None),
        ({"task": python("lambda execution_date: 0")}, 2),
        ({"task": python("lambda execution_date: 0", "op_kwargs={'execution_date': 1}")}, None),
        ({"task": python("lambda conf: 0", "op_args=[1]")}, None),
        ({"task": python("lambda **context: context['execution_date']")}, 2),
        ({"task": python("lambda row: row['execution_date']")}, None),
    ],
)
def test_signs(folder, parts, inferred):
    document = folder.document(source(**parts))
    assert (document["inferred_dialect"], document["dialect"]) == (inferred, inferred or 3)
    assert document["removed_names"] == (inferred == 2)


def test_signs_in_template_files(folder):
    folder.write("job.sh", "{% include 'part.sh' %}")
    folder.write("part.sh", "echo {{ yesterday_ds }}")
    assert folder.document(source(task=bash("job.sh")))["dialect"] == 2


@pytest.mark.parametrize("sign", [OLD_IMPORT, "import airflow\nSTART = airflow.utils.dates.days_ago(1)"])
def test_a_helpers_sign_counts_for_each_file_that_uses_it_and_no_other(folder, sign):
    folder.write("team/__init__.py", "")
    folder.write("team/common.py", "from . import deep")
    folder.write("team/deep.py", sign)
    uses = source(top="from team import common")
    dialects = [folder.document(text, f"{n}.py")["dialect"] for n, text in enumerate([uses, source(), uses])]
    assert dialects == [2, 3, 2]


def test_a_dag_imported_as_an_ordinary_module_has_its_dialect(folder):
    folder.load("")
    folder.write("ordinary.py", source(top=OLD_IMPORT))
    assert str(folder.path) in sys.path
    importlib.invalidate_caches()
    dag = importlib.import_module("ordinary").dag
    assert (dag.dialect, dag.catchup) == (2, True)


@pytest.mark.parametrize(
    ("number", "cron", "omitted", "catchup"),
    [(2, "cron_interval", "delta_interval", True), (3, "cron_trigger", "none", False)],
)
def test_defaults_follow_the_dialect(folder, monkeypatch, number, cron, omitted, catchup):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", str(number))
    document = folder.document(source())
    assert (document["schedule"]["kind"], document["catchup"]) == (cron, catchup)
    assert folder.document(source(dag=""))["schedule"]["kind"] == omitted


def test_airflows_own_settings_outrank_the_dialect(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT", "True")
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS", "True")
    document = folder.document(source())
    assert (document["dialect"], document["schedule"]["kind"], document["catchup"]) == (3, "cron_interval", True)


@pytest.mark.parametrize(("top", "first"), [(OLD_IMPORT, "2023"), ("", "2024")])
def test_a_task_may_start_before_default_args_says_only_in_2(folder, top, first):
    text = f"""{HEADER}{top}
with DAG('d', default_args={{'start_date': datetime(2024, 1, 1)}}):
    BashOperator(task_id='t', bash_command='true', start_date=datetime(2023, 1, 1))
"""
    assert folder.document(text)["start_date"].startswith(first)


@pytest.mark.parametrize(
    ("parts", "is_assumed", "difference"),
    [
        ({}, True, "dates"),
        ({"dag": ""}, True, "schedule"),
        ({"dag": "schedule=None"}, True, None),
        ({"top": OLD_IMPORT}, False, None),
        ({"top": "import airflow.sdk"}, False, None),
        ({"top": "import airflow.sdk", "dag": "schedule_interval='@daily'"}, True, "dates"),
    ],
)
def test_the_document_owns_up_to_a_guess(folder, parts, is_assumed, difference):
    document = folder.document(source(**parts))
    assert (document.get("dialect_is_assumed", False), document.get("dialect_difference")) == (is_assumed, difference)


def test_signs_of_both_versions_are_named(folder):
    (warning,) = folder.load(source(top="import airflow.sdk", dag="schedule_interval='@daily'")).warnings
    assert "uses schedule_interval, although it also uses airflow.sdk" in warning["cause"]


def test_a_folders_choice_outranks_the_signs_with_a_warning(folder):
    folder.write("new/.etesian-dialect", "3\n")
    imported = folder.load(source(top=OLD_IMPORT), "new/subject.py")
    (document,), (warning,) = imported.documents(), imported.warnings
    assert (document["dialect"], document["inferred_dialect"], document["removed_names"]) == (3, 2, True)
    assert warning["line"] == 5
    assert "dummy_operator" in warning["cause"]
    assert folder.load(source(), "new/quiet.py").warnings == []


def test_every_switch_is_documented():
    manual = (Path(__file__).parents[2] / "docs/dialects.md").read_text()
    assert [name for name in dialect._switches() if f"`{name}`" not in manual] == []
