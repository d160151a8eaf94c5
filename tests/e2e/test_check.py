"""`etesian check`: each folder of check_cases against its pinned output, and then the command itself."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import REPOSITORY
from cpp_kit import QUICK

CASES = Path(__file__).parent / "check_cases"
HEAD = """
    from datetime import datetime
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, Variable
"""


def write(home, name, body):
    return home.write(name, HEAD + body)


def codes(home, *args, status=None):
    return [(row["code"], row["severity"]) for row in home.rows("check", *args, status=status)]


def write_sensor(home, name="mart.py", target="warehouse", comment=""):
    return write(
        home,
        name,
        f"""
    with DAG("{Path(name).stem}", schedule=None):
        ExternalTaskSensor(task_id="wait", external_dag_id="{target}", external_task_id="load")  {comment}
    """,
    )


def write_warehouse(home, task_id="load", more=""):
    return write(
        home,
        "warehouse.py",
        f"""
    with DAG("warehouse", schedule=None):
        BashOperator(task_id="{task_id}", bash_command="true", {more})
    """,
    )


def snapshot(folder):
    """All but the temporary folder with the `airflow` command that imports may run."""
    paths = [path for path in folder.rglob("*") if "/etesian-bin-" not in str(path)]
    return {path: path.is_file() and (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_the_wording(home, case):
    """A DAG or task whose id starts with `ok_` is a corrected form. Set ETESIAN_RECORD=1 to pin new wording."""
    shutil.copytree(CASES / case, home.dags, dirs_exist_ok=True)
    if (script := CASES / case / "airflow.sql").exists():
        with contextlib.closing(sqlite3.connect(home.path / "airflow.db")) as database:
            database.executescript(script.read_text())
    result = home.run("check", status=None)
    text = result.stdout.replace(str(home.path), "$AIRFLOW_HOME")
    if os.environ.get("ETESIAN_RECORD"):
        (CASES / case / "expected.txt").write_text(text)
    assert text == (CASES / case / "expected.txt").read_text()
    assert result.returncode == (": error: " in text)
    rows = home.rows("check", status=None)
    assert [row for row in rows if "ok_" in f"{row['dag_id']} {row['task_id']}"] == []


def test_every_code_is_pinned_and_documented():
    header = (REPOSITORY / "src/dag/finding.hpp").read_text()
    known = set(re.findall(r'"(\w+-[\w-]+)"', header))
    pinned = {code for path in CASES.glob("*/expected.txt") for code in re.findall(r"\[([\w-]+)\]\n", path.read_text())}
    assert len(known) == 20
    assert pinned == known
    assert set(re.findall(r"^### `(.*)`", (REPOSITORY / "docs/check.md").read_text(), re.M)) == known


def test_the_formats_for_tools(home):
    path = write_sensor(home, "売上, 100%.py", target="gone").rename(home.dags / "売上, 100%.py")
    path.write_text(path.read_text().replace('DAG("売上, 100%"', 'DAG("売上"'))
    message = "sensor 'wait' waits for DAG 'gone', which does not exist"
    fix = "correct the id; if it lives elsewhere, list it in .etesian-external-dags"
    assert home.rows("check", status=1) == [
        {
            "code": "unknown-external-dag",
            "severity": "error",
            "file": str(path),
            "line": 7,
            "dag_id": "売上",
            "task_id": "wait",
            "message": message,
            "fix": fix,
        }
    ]
    assert home.run("check", "-o", "github", status=1).stdout.splitlines()[0] == (
        f"::error file=dags/売上%2C 100%25.py,line=7,title=unknown-external-dag::DAG '売上': {message}%0Afix: {fix}"
    )
    sarif = json.loads(home.run("check", "-o", "sarif", status=1).stdout)
    (run,) = sarif["runs"]
    (result,) = run["results"]
    assert (sarif["version"], run["tool"]["driver"]["rules"]) == ("2.1.0", [{"id": "unknown-external-dag"}])
    assert (result["ruleId"], result["level"]) == ("unknown-external-dag", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "dags/%E5%A3%B2%E4%B8%8A%2C%20100%25.py"},
        "region": {"startLine": 7},
    }


def test_strict_fails_on_a_warning(home):
    write_warehouse(home)
    assert home.run("check", "--strict").stdout == "No mistakes found in 1 DAG from 1 file\n"
    write_warehouse(home, more="start_date=datetime.now()")
    home.run("check")
    home.run("check", "--strict", status=1)


def test_silencing_and_declaring(home):
    write_sensor(home, "a.py", comment="# etesian: ignore[pool-too-small, unknown-external-dag] moved in May")
    write_sensor(home, "b.py", comment="# etesian: ignore")
    write_sensor(home, "c.py", comment="# etesian: ignore[pool-too-small]")
    above = write_sensor(home, "d.py")
    comments = "    # etesian: ignore[unknown-external-dag]\n    # It is on its way.\n"
    text = above.read_text().replace("    External", comments + "    External")
    above.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert [row["dag_id"] for row in home.rows("check", status=1)] == ["c"]
    assert home.run("check", status=1).stdout.endswith("1 error and 0 warnings in 4 DAGs from 4 files (3 silenced)\n")
    assert codes(home, "--external", "other,ware*", status=0) == []


def test_a_path_chooses_what_is_reported(home, tmp_path):
    write_warehouse(home, task_id="renamed")
    mart = write_sensor(home)
    assert codes(home, mart) == [("unknown-external-task", "error")]
    assert codes(home, "dags/warehouse.py", status=0) == []

    elsewhere = shutil.copytree(home.dags, tmp_path / "checkout")
    shutil.rmtree(home.dags)
    assert codes(home, f"{elsewhere}/") == [("unknown-external-task", "error")]
    assert codes(home, elsewhere / "mart.py", status=0) == [("unknown-external-dag", "warning")]
    assert "there is no file or folder nowhere" in home.run("check", "nowhere", status=1).stderr
    assert "there is no dags folder" in home.run("check", status=1).stderr


def test_it_sees_the_home_and_changes_nothing(home):
    home.write("helper.py", "POOL = 'db'")
    write(
        home,
        "uses_home.py",
        """
    from helper import POOL
    Variable.set("written", "by the import")
    with DAG("uses_home", schedule=None):
        BashOperator(task_id="big", bash_command="true", pool=POOL, pool_slots=int(Variable.get("slots", 8)))
        BashOperator(task_id="lost", bash_command="true", pool="bd")
    """,
    )
    home.env.pop("PYTHONDONTWRITEBYTECODE", None)
    before = snapshot(home.path)
    assert codes(home, status=0) == []
    assert snapshot(home.path) == before

    home.run("pools", "set", "db", 4, "")
    home.run("variables", "set", "slots", 5)
    before = snapshot(home.path)
    assert [(row["severity"], row["message"], row["fix"]) for row in home.rows("check", status=1)] == [
        (
            "error",
            "task 'big' needs 5 slots of pool 'db', which has 4, so it can never start",
            "set pool_slots to 4 or fewer, or grow the pool: etesian pools set db 5 ''",
        ),
        ("warning", "task 'lost' cannot start, since there is no pool 'bd'", "did you mean 'db'?"),
    ]
    assert snapshot(home.path) == before


def test_a_dag_that_has_run_keeps_its_dialect(home):
    shutil.copy(CASES / "loading/either_version.py", home.dags)
    assert codes(home) == [("ambiguous-dialect", "warning")]
    home.run("dags", "trigger", "either_version", env={"AIRFLOW__ETESIAN__DIALECT": "2"})
    assert codes(home) == []


def test_every_name_of_the_context_is_known(home):
    write(
        home,
        "names.py",
        """
    import json, os
    from airflow.operators.python_operator import PythonOperator
    class Lists(BashOperator):
        def render_template_fields(self, context, jinja_env=None):
            with open(os.environ["OUT"] + "/names", "w") as file:
                file.write("\\n".join(context))
    with DAG("names", schedule_interval="@daily", start_date=datetime(2024, 1, 1)):
        Lists(task_id="list", bash_command="true")
        if os.path.exists(os.environ["OUT"] + "/names"):
            for name in [*open(os.environ["OUT"] + "/names").read().split(), "nonsense"]:
                BashOperator(task_id=name, bash_command="{{ " + name + " }}")
    """,
    )
    home.run("tasks", "test", "names", "list", "2024-01-02")
    assert len(home.lines("names")) > 30
    assert [row["task_id"] for row in home.rows("check", status=1) if row["severity"] == "error"] == ["nonsense"]


def test_files_that_share_a_process_do_not_affect_each_other(home):
    """Past 40 files they share. Each of these would spoil the next, or stop the process."""
    spoilers = {
        "path": "import sys, os; sys.path.insert(0, os.path.dirname(__file__) + '/hidden'); import secret_module",
        "environment": "import os; os.environ['SPOILT'] = '1'",
        "patch": "BashOperator.template_fields = ()",
        "helper": "import shared; shared.DEFAULTS['retry'] = 1",
        "library": "import jinja2.defaults; del jinja2.defaults.DEFAULT_FILTERS['upper']",
        "exit": "import os, signal; os.kill(os.getpid(), signal.SIGKILL)",
    }
    home.write("hidden/secret_module.py", "")
    home.write("shared.py", "DEFAULTS = {}\nimport name.space.package")
    home.write("name/space/package/module.py", "")
    for number in range(45):
        (home.dags / f"{number:02}.py").write_text(
            HEAD.replace("\n    ", "\n")
            + "import importlib.util, os, shared\n"
            + "assert not importlib.util.find_spec('secret_module') and 'SPOILT' not in os.environ\n"
            + f"dag = DAG('d{number}', schedule=None, default_args=shared.DEFAULTS)\n"
            + "BashOperator(task_id='a', bash_command='{% if ds %}{{ nope }}{% endif %}', dag=dag)\n"
            + "BashOperator(task_id='b', bash_command='{{ ds | upper }}', dag=dag)\n" * (number in (16, 17, 18))
            + "open(os.environ['OUT'] + '/pids', 'a').write(f'{os.getpid()}\\n')\n"
        )
    for number, (name, code) in zip((3, 6, 9, 12, 15, 43), spoilers.items(), strict=True):
        write(home, f"{number:02}_{name}.py", f"    {code}\n")
    rows = home.rows("check", status=1)
    assert [row["dag_id"] for row in rows if row["code"] == "undefined-template-name"] == [f"d{n}" for n in range(45)]
    assert [Path(row["file"]).name for row in rows if row["code"] != "undefined-template-name"] == ["43_exit.py"]
    assert len(set(home.lines("pids"))) < 40


def test_a_missing_template_that_an_earlier_task_may_write(home):
    body = f"""
    with DAG("writes", schedule=None, template_searchpath="{home.out}"):
        BashOperator(task_id="first", bash_command="made.sh") >> BashOperator(task_id="second", bash_command="made.sh")
    """
    write(home, "writes.py", body)
    found = {row["task_id"]: row["severity"] for row in home.rows("check", status=1)}
    assert found == {"first": "error", "second": "warning"}


def test_no_error_in_the_examples(home):
    assert [row for row in home.rows("check", REPOSITORY / "examples") if row["severity"] == "error"] == []


SUITE = """
    import unittest

    from airflow.models import DagBag
    from airflow.sensors.external_task import ExternalTaskSensor


    class References(unittest.TestCase):
        def setUp(self):
            self.bag = DagBag(include_examples=False)

        def test_sensors_name_what_exists(self):
            tasks = [task for dag in self.bag.dags.values() for task in dag.tasks]
            sensors = [task for task in tasks if isinstance(task, ExternalTaskSensor)]
            self.assertTrue(sensors)
            for sensor in sensors:
                self.assertIn(sensor.external_dag_id, self.bag.dags)
                self.assertIn(sensor.external_task_id, self.bag.get_dag(sensor.external_dag_id).task_ids, "stale")
"""


@pytest.mark.parametrize(("task_id", "outcome"), [("load", "1 passed"), ("group.load", "1 failed")])
def test_a_teams_own_dagbag_test(home, task_id, outcome):
    write_sensor(home)
    write_warehouse(home, task_id)
    home.write("../suite/test_references.py", SUITE)
    command = [sys.executable, "-m", "pytest", "-p", "etesian.pytest_plugin", "-q", "suite"]
    env = home.env | {"ETESIAN_EXECUTABLE": str(home.cli), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=home.path, env=env, capture_output=True, text=True)
    assert outcome in result.stdout, result.stdout + result.stderr
    assert ("stale" in result.stdout) == (outcome == "1 failed")


def test_a_cpp_file(home, tmp_path):
    home.write(
        "report.cpp",
        """
        #include <etesian/etesian.hpp>
        using namespace etesian;
        struct Sum { int total; };
        ETESIAN_MEMBERS(Sum, total);
        Sum add() { return {1}; }
        Dag report() {
          Dag dag("report");
          dag.add(external_sensor("wait", "warehouse", {.task_ids = {"lod"}}));
          dag.add(task("add", add)) >> dag.add(bash("show", "echo {{ ti.xcom_pull('add').totl }}"));
          dag.add(bash("day", "echo {{ dz }}"));
          dag.add(trigger_dag("next", "gone"));  // etesian: ignore[unknown-external-dag]
          return dag;
        }
        ETESIAN_DAGS(report);
        """,
    )
    write_warehouse(home)
    (tmp_path / "scratch").mkdir()
    before = snapshot(tmp_path)
    rows = home.rows("check", status=1, env=QUICK | {"TMPDIR": str(tmp_path / "scratch")}, timeout=300)
    assert [(Path(row["file"]).name, row["line"], row["code"], row["fix"]) for row in rows] == [
        ("report.cpp", 8, "unknown-external-task", "did you mean 'load'?"),
        ("report.cpp", 9, "unknown-xcom-key", "did you mean 'total'?"),
        ("report.cpp", 10, "undefined-template-name", "did you mean 'ds'?"),
    ]
    assert snapshot(tmp_path) == before
