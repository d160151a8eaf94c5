"""A dags folder, as the command line sees it."""

import os
import textwrap
import zipfile

import pytest


def dag_file(dag_id, top=""):
    """A DAG whose one task appends its id to $OUT/ran. `top` starts at line 3."""
    return (
        "from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n"
        f"{textwrap.dedent(top).strip()}\n"
        f"with DAG({dag_id!r}, schedule=None, is_paused_upon_creation=False):\n"
        "    BashOperator(task_id='t', bash_command='echo {{ dag.dag_id }} >> $OUT/ran')\n"
    )


def dag_ids(home):
    return sorted(row["dag_id"] for row in home.rows("dags", "list"))


def errors(home):
    """The text of each file's import errors, by the file's name."""
    found = {}
    for row in home.rows("dags", "list-import-errors", status=None):
        name = os.path.basename(row["filepath"])
        found[name] = found.get(name, "") + row["error"]
    return found


@pytest.mark.parametrize(
    ("setting", "patterns"),
    [
        ({"AIRFLOW__ETESIAN__DIALECT": "2"}, "# drafts\r\n_draft\\.py$\r\nold/\r\n"),
        ({"AIRFLOW__ETESIAN__DIALECT": "3"}, "\ufeff*_draft.py\nold/\n"),
        ({"AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX": "regexp"}, "^old\n.*_dr[a]+ft\n"),
        ({"AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX": "glob"}, "**/*.py\n!kept.py\n"),
    ],
)
def test_airflowignore(home, setting, patterns):
    home.env |= setting
    (home.dags / ".airflowignore").write_bytes(patterns.encode())
    for name in ("kept", "a_draft", "team/b_draft", "old/retired"):
        home.write(f"{name}.py", dag_file(name.replace("/", ".")))
    assert (dag_ids(home), errors(home)) == (["kept"], {})


def test_an_ignore_file_covers_only_its_folder(home):
    home.write("team/.airflowignore", "job.py\n")
    home.write("team/job.py", dag_file("inner"))
    home.write("job.py", dag_file("outer"))
    assert dag_ids(home) == ["outer"]


def test_helpers_plugins_and_policies_are_on_the_path(home):
    home.write("team/names.py", "DAG_ID = 'from_helper'")
    home.write(
        "../plugins/operators/greet.py",
        """
        from airflow.models import BaseOperator

        class Greet(BaseOperator):
            template_fields = ("text",)
            template_ext = (".txt",)

            def __init__(self, text, **kwargs):
                super().__init__(**kwargs)
                self.text = text

            def execute(self, context):
                print(self.text, "by", self.owner)
        """,
    )
    home.write("../config/airflow_local_settings.py", "def task_policy(task): task.owner = 'policy'")
    home.write("team/greeting.txt", "hello {{ ds }}")
    home.write(
        "team/job.py",
        """
        from airflow import DAG
        from operators.greet import Greet
        from team.names import DAG_ID

        Greet(task_id="t", dag=(dag := DAG(DAG_ID, default_args={"text": "greeting.txt"})))
        """,
    )
    assert "hello 2024-03-01 by policy" in home.run("tasks", "test", "from_helper", "t", "2024-03-01").stdout


def test_an_edited_helper_is_seen_at_once(home):
    home.write("job.py", "from airflow import DAG\nimport names\ndag = DAG(names.ID)")
    for name in ("one", "two"):
        home.write("names.py", f"ID = {name!r}")
        assert dag_ids(home) == [name]


FAULTS = {
    "raises.py": ("raise ValueError('no such region')", 3, "no such region"),
    "syntax.py": ("def broken(:", 3, "SyntaxError"),
    "exits.py": ("import sys; sys.exit(0)", 3, "SystemExit(0)"),
    "hangs.py": ("import time; time.sleep(600)", 3, "2 s"),
    "spins.py": ("import itertools; sum(itertools.repeat(0))", 3, "2 s"),
    "crashes.py": ("import ctypes; ctypes.string_at(0)", 3, "SIGSEGV"),
    "vanishes.py": ("import os; os._exit(3)", 3, "SystemExit(3)"),
    "unknown.py": ("BashOperator(task_id='x', bash_command='true', flavour='mint')", 3, "flavour"),
    "cycle.py": ("t = BashOperator(task_id='x', bash_command='true', dag=(d := DAG('c'))); t >> t", 3, "Cycle"),
    "cron.py": ("bad = DAG('cron', schedule='61 * * * *')", 3, "61"),
}


def test_a_faulty_file_hides_no_other(home):
    home.env["AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"] = "2"
    for name, (fault, _, _) in FAULTS.items():
        home.write(name, f"from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n{fault}\n")
    home.write("good.py", dag_file("good"))
    found = errors(home)
    assert found.keys() == FAULTS.keys()
    for name, (_, line, words) in FAULTS.items():
        assert f"{name}:{line}" in found[name]
        assert words in found[name]
    assert dag_ids(home) == ["good"]
    home.run("dags", "test", "good")
    assert home.lines("ran") == ["good"]
    assert home.processes() == []


def test_testing_a_dag_whose_file_is_broken_shows_why(home):
    home.write("billing.py", dag_file("billing", "1 / 0"))
    assert "billing.py:3" in home.run("dags", "test", "billing", status=1).stderr


def test_what_a_file_prints_stays_out_of_the_data(home):
    home.write("noisy.py", dag_file("noisy", "import os; print('[not json'); os.system('echo more')"))
    assert dag_ids(home) == ["noisy"]


def test_a_zipped_file_loads_and_runs(home):
    with zipfile.ZipFile(home.dags / "bundle.zip", "w") as archive:
        archive.writestr("lib/__init__.py", "def work(): print('from the archive')")
        archive.writestr(
            "job.py",
            "from airflow import DAG\nfrom airflow.operators.python import PythonOperator\nimport lib\n"
            "with DAG('zipped'): PythonOperator(task_id='t', python_callable=lib.work)",
        )
    assert "from the archive" in home.run("tasks", "test", "zipped", "t").stdout


def test_a_file_saved_on_windows_in_japanese(home):
    folder = home.dags / "経理 部"
    folder.mkdir()
    (folder / "売上集計.py").write_bytes(dag_file("売上集計", "# 毎日").replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "旧.py").write_bytes(dag_file("旧").encode("cp932"))
    home.run("dags", "test", "売上集計")
    assert home.lines("ran") == ["売上集計"]
    assert "UTF-8" in errors(home)["旧.py"]


def test_the_three_generations_share_a_folder(home):
    imports = {
        "v1": "from airflow.models import DAG\nfrom airflow.operators.bash_operator import BashOperator",
        "v2": "from airflow import DAG\nfrom airflow.operators.bash import BashOperator",
        "v3": "from airflow.sdk import DAG\nfrom airflow.providers.standard.operators.bash import BashOperator",
    }
    for name, lines in imports.items():
        keyword = "schedule_interval" if name == "v2" else "schedule"
        home.write(
            f"{name}.py",
            f"{lines}\nfrom datetime import datetime\n"
            f"with DAG({name!r}, {keyword}='@daily', start_date=datetime(2024, 1, 1)):\n"
            "    BashOperator(task_id='t', bash_command='echo {{ (data_interval_end - data_interval_start).days }}"
            " >> $OUT/days')",
        )
        home.run("dags", "test", name, "2024-03-01")
    assert home.lines("days") == ["1", "1", "0"]


def test_a_guessed_dialect_is_pointed_out(home):
    home.write("job.py", "from airflow import DAG\ndag = DAG('job', schedule='@daily')")
    assert ".etesian-default-dialect" in home.run("dags", "list").stderr


@pytest.mark.parametrize("fault", ["1 / 0", "import time; time.sleep(600)"])
def test_a_file_that_breaks_keeps_its_history(home, fault):
    home.env["AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"] = "2"
    home.write("good.py", dag_file("good"))
    home.write("fragile.py", dag_file("fragile"))
    home.start()
    home.until(lambda: dag_ids(home) == ["fragile", "good"])
    home.run("dags", "trigger", "fragile")
    history = home.finished_runs("fragile")

    home.write("fragile.py", dag_file("fragile", fault))
    assert "fragile.py:3" in home.until(lambda: errors(home))["fragile.py"]
    home.run("dags", "trigger", "good")
    assert [run["state"] for run in home.finished_runs("good")] == ["success"]
    assert home.runs("fragile") == history

    home.write("fragile.py", dag_file("fragile"))
    home.until(lambda: not errors(home))
    home.run("dags", "trigger", "fragile")
    assert [run["state"] for run in home.finished_runs("fragile", 2)] == ["success", "success"]


def test_a_second_file_never_takes_over_an_id(home):
    def holder():
        (row,) = home.rows("dags", "list")
        return os.path.basename(row["fileloc"])

    home.write("original.py", dag_file("twin"))
    home.start()
    home.until(lambda: dag_ids(home))
    home.write("a_copy.py", dag_file("twin").replace("$OUT/ran", "$OUT/copy"))
    error = home.until(lambda: errors(home))["a_copy.py"]
    assert "original.py" in error
    assert "a_copy.py" in error

    home.write("original.py", dag_file("twin", "# saved again"))
    home.stop()
    home.start()
    assert holder() == "original.py"
    home.run("dags", "trigger", "twin")
    home.finished_runs("twin")
    assert (home.lines("ran"), home.lines("copy")) == (["twin"], [])

    (home.dags / "original.py").unlink()
    home.until(lambda: not errors(home))
    assert holder() == "a_copy.py"


def test_a_zipped_dag_finds_its_template_files_in_the_archive(home):
    source = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("zipped", schedule=None):
    BashOperator(task_id="t", bash_command="scripts/say.sh")
"""
    with zipfile.ZipFile(home.dags / "bundle.zip", "w") as archive:
        archive.writestr("zipped.py", source)
        archive.writestr("scripts/say.sh", "echo {% include 'word.txt' %} {{ dag.dag_id }} > $OUT/said")
        archive.writestr("word.txt", "hello")
    home.run("dags", "test", "zipped")
    assert home.lines("said") == ["hello zipped"]
