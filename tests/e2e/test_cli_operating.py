"""Commands that change runs. Each test gives them with the service up, and again with it down."""

import contextlib
import sqlite3
import textwrap

import pytest

HEADER = """
import os, pathlib
from datetime import datetime
from airflow.sdk import DAG, Param
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskMarker

def step(name, **arguments):
    command = f"echo {name} >> $OUT/ran; test ! -e $OUT/break_{name}"
    return BashOperator(task_id=name, bash_command=command, **arguments)
"""
DAY_1, DAY_2, DAY_3 = (f"2024-01-0{day}T00:00:00+00:00" for day in (1, 2, 3))


@pytest.fixture(params=["up", "down"])
def home(home, request):
    """`home.settle(dag_id)` lets the service finish the DAG's runs, and leaves it as it was."""

    def settle(dag_id):
        if request.param == "down":
            home.start()
        home.until(lambda: all(run["state"] in ("success", "failed") for run in home.runs(dag_id)))
        home.until(lambda: all(call["state"] in ("success", "failed") for call in home.rows("callbacks", "list")))
        if request.param == "down":
            home.stop()

    home.settle = settle
    home.is_up = request.param == "up"
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "False"
    if home.is_up:
        home.start()
    return home


def write(home, source):
    home.write("dags.py", HEADER + textwrap.dedent(source))


def run_once(home, dag_id, *dates):
    for date in dates:
        home.run("dags", "trigger", dag_id, "--logical-date", date)
    home.settle(dag_id)
    (home.out / "ran").unlink(missing_ok=True)


def ran_after(home, dag_id, *command):
    home.run(*command)
    home.settle(dag_id)
    ran = sorted(home.lines("ran"))
    (home.out / "ran").unlink(missing_ok=True)
    return ran


def test_trigger_state_and_delete(home):
    write(home, 'with DAG("job", params={"n": Param(1, type="integer")}): step("a")')
    conf = '{"n": 123456789012345678901234567890}'
    home.run("dags", "trigger", "job", "-c", '{"n": "x"}', status=1)
    [row] = home.rows("dags", "trigger", "job", "-r", "mine", "-c", conf)
    assert (row["dag_run_id"], row["logical_date"], row["run_type"]) == ("mine", None, "manual")
    assert "mine" in home.run("dags", "trigger", "job", "-r", "mine", status=1).stderr
    home.settle("job")
    assert home.run("dags", "state", "job", "mine").stdout == f"success, {conf}\n"
    assert home.run("dags", "state", "job", DAY_1).stdout == "None\n"
    assert home.run("tasks", "state", "job", "a", "mine").stdout == "success\n"
    assert home.rows("dags", "list-runs", "-d", "job", "--state", "failed") == []
    assert ran_after(home, "job", "tasks", "clear", "job", "--run-id", "mine", "-y") == ["a", "a"]
    home.run("dags", "delete", "job", "-y")
    assert home.runs("job") == []


def test_clear_takes_airflows_selectors(home):
    write(home, 'with DAG("job"): step("a") >> step("b1") >> step("c"); step("other")')
    run_once(home, "job", DAY_1)
    (home.out / "break_b1").touch()
    run_once(home, "job", DAY_2)
    (home.out / "break_b1").unlink()

    def cleared(*selectors):
        return ran_after(home, "job", "tasks", "clear", "job", "--yes", *selectors)

    asked = home.run("tasks", "clear", "job", "-f", input="n\n").stderr
    assert "b1, c\nClear 2 tasks" in asked
    assert cleared("--only-running") == []
    assert cleared("--only-failed") == ["b1", "c"]
    assert cleared("-t", r"b\d", "-d", "-e", DAY_1) == ["b1", "c"]
    assert cleared("-t", "b1", "-u", "-s", DAY_2) == ["a", "b1"]
    assert cleared("-t", "^a$") == ["a", "a"]
    assert "did you mean 'other'?" in home.run("tasks", "clear", "job", "-t", "othre", status=1).stderr


def test_clear_brings_setups_and_follows_markers(home):
    write(
        home,
        """
        with DAG("parent"):
            create = step("create")
            create >> step("work") >> step("drop").as_teardown(setups=create) >> step("after")
            step("source") >> ExternalTaskMarker(task_id="mark", external_dag_id="child", external_task_id="read")
        with DAG("child"):
            step("before") >> step("read") >> step("publish")
        """,
    )
    run_once(home, "parent", DAY_1)
    run_once(home, "child", DAY_1, DAY_2)
    clear = ("tasks", "clear", "parent", "-y", "-t")
    assert ran_after(home, "parent", *clear, "work") == ["create", "drop", "work"]
    assert ran_after(home, "parent", *clear, "after") == ["after"]
    home.run(*clear, "source", "--downstream")
    home.settle("parent")
    home.settle("child")
    assert sorted(home.lines("ran")) == ["publish", "read", "source"]


def test_resume_and_mark(home):
    write(home, 'with DAG("job"): step("a") >> step("b") >> step("c"); step("other")')
    (home.out / "break_b").touch()
    run_once(home, "job", DAY_1, DAY_2, DAY_3)
    assert ran_after(home, "job", "tasks", "mark", "job", "b", DAY_1, "success") == ["c"]
    assert ran_after(home, "job", "dags", "mark", "job", DAY_2, "success") == []
    (home.out / "break_b").unlink()
    assert ran_after(home, "job", "dags", "resume", "job", DAY_3) == ["b", "c"]
    for date in (DAY_1, DAY_3):
        assert set(home.states("job", date).values()) == {"success"}
    # As in Airflow 3, marking a run leaves its finished tasks alone.
    assert home.states("job", DAY_2)["b"] == "failed"
    assert [run["state"] for run in home.runs("job")] == ["success"] * 3


def test_a_failed_callback_shows_and_can_be_retried(home):
    write(
        home,
        """
        def notify(context):
            print("posting to the channel")
            if not pathlib.Path(os.environ["OUT"], "mended").exists():
                raise ConnectionError("HTTP 503")

        with DAG("job"):
            step("a", on_success_callback=notify) >> step("b")
        """,
    )
    run_once(home, "job", DAY_1)
    [call] = home.rows("callbacks", "list", "job", DAY_1, "--state", "failed")
    a, b = home.rows("tasks", "states-for-dag-run", "job", DAY_1)
    assert b["failed_callbacks"] == []
    for row in (a, *home.runs("job")):
        [text] = row["failed_callbacks"]
        assert all(part in text for part in ("notify", "HTTP 503", call["id"]))
    assert "posting to the channel" in home.run("callbacks", "logs", call["id"]).stdout

    (home.out / "mended").touch()
    assert ran_after(home, "job", "callbacks", "retry", call["id"]) == []
    assert [(call["state"], call["tries"]) for call in home.rows("callbacks", "list")] == [("success", "2")]
    assert "failed_callbacks" not in home.runs("job")[0]


PAUSED_DAILY = """
    with DAG("job", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3), catchup=True,
             is_paused_upon_creation=True):
        step("a")
"""


def test_a_backfill_can_be_paused_and_cancelled(home):
    write(home, PAUSED_DAILY)
    create = ("backfill", "create", "--dag-id", "job", "--from-date", DAY_1, "--to-date", DAY_2)
    assert "2024-01-02 00:00:00+00:00" in home.run(*create, "--dry-run").stdout
    assert home.rows("backfill", "list") == []
    assert "paused" in home.run(*create).stderr
    [backfill] = home.rows("backfill", "list", "--dag-id", "job")
    assert backfill["queued"] == "2"
    for command, state in [("pause", "paused"), ("unpause", "running"), ("cancel", "cancelled")]:
        home.run("backfill", command, backfill["id"])
        assert home.rows("backfill", "list")[0]["state"] == state
    assert [run["state"] for run in home.runs("job")] == ["failed"] * 2
    assert home.rows("dags", "list-runs", "job", "--no-backfill") == []
    home.run("backfill", "cancel", 99, status=1)


def test_airflow_2s_backfill_runs_a_paused_dag(home):
    write(home, PAUSED_DAILY)
    backfill = ("dags", "backfill", "job", "-s", DAY_1, "-e", DAY_2)
    (home.out / "break_a").touch()
    said = home.run(*backfill, status=1 if home.is_up else 0).stderr
    assert ("2 runs in the range failed" if home.is_up else "only queued") in said
    home.settle("job")
    (home.out / "break_a").unlink()
    assert ran_after(home, "job", *backfill, "--reset-dagruns", "-y") == ["a"] * 4
    assert [run["state"] for run in home.runs("job")] == ["success"] * 2


def test_a_finished_backfill_no_longer_overrides_a_pause(home):
    write(home, PAUSED_DAILY + '    with DAG("other", schedule=None):\n        step("other")\n')
    home.run("dags", "backfill", "job", "-s", DAY_1, "-e", DAY_2)
    home.settle("job")
    assert "is paused" in home.run("tasks", "clear", "job", "-y").stderr
    assert ran_after(home, "other", "dags", "trigger", "other") == ["a", "a", "other"]
    assert [run["state"] for run in home.runs("job")] == ["queued"] * 2


def test_airflow_2s_backfill_takes_over_the_queued_runs_of_a_paused_dag(home):
    write(home, PAUSED_DAILY)
    home.run("dags", "trigger", "job", "-l", DAY_1)
    assert ran_after(home, "job", "dags", "backfill", "job", "-s", DAY_1, "-e", DAY_2) == ["a", "a"]
    assert [run["state"] for run in home.runs("job")] == ["success"] * 2


def test_catchup_repeats_no_backfilled_date_after_cleaning(home):
    write(home, PAUSED_DAILY)
    assert ran_after(home, "job", "dags", "backfill", "job", "-s", DAY_1, "-e", DAY_3) == ["a"] * 3
    assert "0 runs" in home.run("db", "clean", "--clean-before-timestamp", "2200-01-01", "-y").stdout


def test_marking_in_a_finished_run_starts_no_task_that_was_added_since(home):
    dag = 'with DAG("job", schedule=None):\n    step("a")'
    write(home, dag)
    (home.out / "break_a").touch()
    run_once(home, "job", DAY_1)
    write(home, dag + '\n    step("charge")')
    home.until(lambda: "charge" in home.run("tasks", "list", "job").stdout)
    assert ran_after(home, "job", "tasks", "mark", "job", "a", DAY_1, "success") == []
    assert [run["state"] for run in home.runs("job")] == ["success"]


def test_a_date_means_its_real_run_and_not_a_later_test(home):
    write(home, PAUSED_DAILY)
    (home.out / "break_a").touch()
    home.run("dags", "backfill", "job", "-s", DAY_1, status=None)
    home.settle("job")
    (home.out / "break_a").unlink()
    home.run("dags", "test", "job", DAY_1)
    assert home.run("dags", "state", "job", DAY_1).stdout.strip() == "failed"
    assert "Cleared 1 task" in home.run("tasks", "clear", "job", "-s", DAY_1, "-y").stdout


def test_a_run_after_the_end_date_is_said_to_have_no_tasks(home):
    write(home, 'with DAG("job", schedule=None, end_date=datetime(2024, 1, 2)):\n    step("a")')
    assert "no task will run" not in home.run("dags", "trigger", "job", "-l", DAY_2).stderr
    assert "no task will run" in home.run("dags", "trigger", "job", "-l", DAY_3).stderr
    home.settle("job")
    assert ([run["state"] for run in home.runs("job")], home.lines("ran")) == (["success"] * 2, ["a"])


@pytest.mark.sqlite_only
def test_backup_and_clean(home):
    write(home, PAUSED_DAILY)
    home.run("dags", "unpause", "job")
    if not home.is_up:
        home.start()
    home.finished_runs("job", 3)
    if not home.is_up:
        home.stop()

    backup = home.out / "etesian.db"
    home.run("db", "backup", backup)
    assert backup.stat().st_mode & 0o077 == 0
    assert "--overwrite" in home.run("db", "backup", backup, status=1).stderr
    assert "the database itself" in home.run("db", "backup", "etesian.db", "--overwrite", status=1).stderr

    clean = ("db", "clean", "--clean-before-timestamp")
    assert "0 runs" in home.run(*clean, "2024-06-01", "-y").stdout
    assert "job: 2 runs" in home.run(*clean, "2200-01-01", "--dry-run").stdout
    assert "Deleted 2 runs" in home.run(*clean, "2200-01-01", "--batch-size", 1, "-y").stdout
    home.settle("job")
    assert [run["logical_date"] for run in home.runs("job")] == [DAY_3]
    [archive] = home.path.glob("etesian.archive-*.db")
    with contextlib.closing(sqlite3.connect(archive)) as rows:
        assert rows.execute("SELECT task_id, state FROM task_instance").fetchall() == [("a", "success")] * 2
    assert len(home.rows("dags", "list-runs", "job", env={"AIRFLOW_HOME": str(home.out)})) == 3


@pytest.mark.parametrize("command", [("test", "job", "--use-executor"), ("backfill", "job", "-s", DAY_1, "--local")])
def test_a_flag_that_chooses_where_tasks_run_is_refused_with_celery(home, command):
    write(home, PAUSED_DAILY)
    said = home.run("dags", *command, status=2, env={"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor"}).stderr
    assert f"{command[-1]} is not supported with CeleryExecutor" in said
    assert home.lines("ran") == []
