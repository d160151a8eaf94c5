"""Dates are never guessed: a DAG whose dialect nothing proves gets no run that would depend on it."""

import json
import re
import subprocess

import pytest
from api_kit import Api
from service_kit import days

HEAD = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.datasets import Dataset
from airflow.providers.standard.operators.bash import BashOperator
from airflow.timetables.interval import CronDataIntervalTimetable
START, END = datetime(2024, 1, 1), datetime(2024, 1, 2)
"""
PERIOD = "echo {{ data_interval_start | ds }}..{{ data_interval_end | ds }} >> $OUT/periods"
DAILY = "schedule='@daily', start_date=START, end_date=END, catchup=True"
BASH = "airflow.providers.standard.operators.bash.BashOperator"


@pytest.fixture(autouse=True)
def unpaused(home):
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "false"


def write_job(home, arguments=DAILY, top="", command=PERIOD):
    home.write(
        "job.py", f"{HEAD}{top}\nwith DAG('job', {arguments}):\n    BashOperator(task_id='t', bash_command={command!r})"
    )


def write_yaml_job(home):
    job = {"schedule": "@daily", "start_date": "2024-01-01", "end_date": "2024-01-02", "catchup": True}
    home.write("job.yml", json.dumps({"job": job | {"tasks": {"t": {"operator": BASH, "bash_command": PERIOD}}}}))


def held(home):
    """What each DAG whose schedule is held is told."""
    rows = home.rows("check", status=None)
    assert [row for row in rows if row["code"] == "import-error"] == []
    return {row["dag_id"]: row["message"] for row in rows if "gets no scheduled" in row["message"]}


def dialect(home):
    return home.rows("dags", "details", "job")[0]["dialect"]


@pytest.mark.parametrize("write", [write_job, write_yaml_job])
def test_a_dag_waits_for_the_line_that_settles_its_dialect(home, write):
    write(home)
    line = f"echo 2 > {home.dags}/.etesian-default-dialect"
    assert "assuming dialect 3" in home.run("dags", "test", "job", "2024-01-01").stderr
    assert "assuming dialect 3" in home.run("tasks", "render", "job", "t", "2024-01-01").stderr
    home.start()
    home.run("dags", "trigger", "job", "--logical-date", "2024-01-01T12:00")
    home.finished_runs("job", 2)
    # Neither the test nor the manual run has made the guess a fact.
    home.run("dags", "reserialize")

    api = Api(home)
    dates = {"from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-02T00:00:00Z"}
    backfill = ("backfill", "create", "--dag-id", "job", "--from-date", "2024-01-01", "--to-date", "2024-01-02")
    told = {
        "why": home.run("why", "job", status=None).stdout,
        "check": home.run("check").stdout,
        "plan": home.run("plan", "job", "--from", "2024-01-01").stdout,
        "next-execution": home.run("dags", "next-execution", "job", status=1).stderr,
        "backfill": home.run(*backfill, status=1).stderr,
        "the API's backfill": json.dumps(api.post("backfills", {"dag_id": "job", **dates}, status=400)),
        "the log": home.service_log.read_text(),
    }
    assert [where for where, text in told.items() if line not in text] == []
    assert home.rows("plan", "job", "--from", "2024-01-01")["runs"] == []
    assert api.get("dags/job")["next_dagrun_logical_date"] is None
    assert [run["run_id"][:6] for run in home.runs("job")] == ["manual"] * 2

    subprocess.run(line, shell=True, check=True)
    home.until(lambda: len(home.lines("periods")) == 4)
    assert sorted(home.lines("periods")[2:]) == ["2024-01-01..2024-01-02", "2024-01-02..2024-01-03"]
    assert held(home) == {}


@pytest.mark.parametrize("builder", ["the engine", "Python"])
def test_that_line_settles_only_what_is_unproven(home, builder):
    if builder == "Python":
        home.write("airflow_local_settings.py", "")
    ran = f"{HEAD}dag = DAG('ran', {DAILY})\nby_hand = DAG('by_hand', schedule=None)"
    home.write("ran.py", ran)
    home.run("dags", "trigger", "by_hand")
    home.run("dags", "trigger", "ran", env={"AIRFLOW__ETESIAN__DIALECT": "3"})
    home.write("team/new.py", f"{HEAD}import airflow.sdk\ndag = DAG('new', {DAILY})")
    home.write("both.py", f"{HEAD}import airflow.sdk\ndag = DAG('both', schedule_interval='@daily', start_date=START)")
    home.write("ours.yml", "ours: {schedule: '@daily', tasks: {t: {operator: bash, bash_command: 'true'}}}")
    home.write("team/plain.py", f"{HEAD}dag = DAG('plain', schedule='@daily', start_date=START)")
    write_yaml_job(home)
    assert set(held(home)) == {"job", "plain", "both"}

    home.write(".etesian-default-dialect", "2")
    rows = home.rows("dags", "list", "--columns", "dag_id,dialect")
    assert {row["dag_id"] for row in rows if row["dialect"] == "2"} == {"job", "plain", "both"}
    assert {row["dag_id"] for row in rows if row["dialect"] == "3"} == {"ran", "by_hand", "new", "ours"}
    assert home.rows("check") == []


PYTHON_CASES = {
    "cron": ("schedule='@daily', start_date=START, catchup=False", "different dates"),
    "delta": ("schedule=timedelta(1), start_date=START, catchup=False", "different dates"),
    "assets": ("schedule=[Dataset('a')], catchup=False", "different dates"),
    "omitted": ("start_date=START", "no schedule argument"),
    "omitted_without_catchup": ("catchup=False", "no schedule argument"),
    "catchup": ("schedule=CronDataIntervalTimetable('@daily', 'UTC'), start_date=START", "catchup"),
    "explicit": ("schedule=CronDataIntervalTimetable('@daily', 'UTC'), start_date=START, catchup=True", None),
    "once": ("schedule='@once', start_date=START", None),
    "manual": ("schedule=None, start_date=START", None),
    "bare": ("", None),
}


def test_only_what_would_make_different_runs_is_held(home):
    home.write("all.py", HEAD + "\n".join(f"d{name} = DAG({name!r}, {case[0]})" for name, case in PYTHON_CASES.items()))
    found = held(home)
    assert set(found) == {name for name, (_, words) in PYTHON_CASES.items() if words}
    assert [name for name, message in found.items() if PYTHON_CASES[name][1] not in message] == []

    home.env["AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT"] = home.env["AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS"] = (
        "1"
    )
    assert set(held(home)) == {"assets", "omitted", "omitted_without_catchup"}


@pytest.mark.parametrize("builder", ["the engine", "Python"])
def test_yaml_dags_are_held_alike(home, builder):
    if builder == "Python":
        home.write("airflow_local_settings.py", "")
    home.env["AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS"] = "true"
    task = f"operator: {BASH}, bash_command: 'true'"
    home.write(
        "all.yml",
        f"""
        default: {{default_args: {{start_date: 2024-01-02}}}}
        omitted: {{tasks: {{t: {{{task}}}}}}}
        catchup: {{schedule: "@daily", tasks: {{t: {{{task}}}}}}}
        start: {{schedule: "@daily", catchup: true, tasks: {{t: {{{task}, start_date: 2024-01-01}}}}}}
        agreed: {{schedule: "@daily", catchup: true, tasks: {{t: {{{task}}}}}}}
        once: {{schedule: "@once", tasks: {{t: {{{task}}}}}}}
        old: {{schedule_interval: "@daily", tasks: {{t: {{{task}}}}}}}
        ours: {{schedule: "@daily", tasks: {{t: {{operator: bash, bash_command: "true"}}}}}}
        """,
    )
    found = {name: re.sub(".*, and ", "", message) for name, message in held(home).items()}
    assert found == {
        "omitted": "only 2 runs a DAG that has no schedule argument daily",
        "catchup": "only 2 has catchup on by default",
        "start": "they count its schedule from different times",
    }


def test_signs_of_both_versions_prove_neither(home):
    write_job(home, top="import airflow.sdk")
    assert held(home) == {}
    write_job(home, top="import airflow.sdk", command="echo {{ prev_ds }}")
    assert list(held(home)) == ["job"]


def test_a_schedule_that_a_policy_gives_is_held_too(home):
    write_job(home, "schedule=None, start_date=START")
    home.write("airflow_local_settings.py", "def dag_policy(dag): dag.schedule = '@daily'")
    assert list(held(home)) == ["job"]


def test_a_folder_that_shares_processes_in_check_is_held_alike(home):
    for number in range(40):
        home.write(f"d{number}.py", f"{HEAD}dag = DAG('d{number}', schedule={'@daily' if number == 7 else None!r})")
    assert list(held(home)) == ["d7"]


def test_assets_wait_for_the_dialect_too(home):
    write_job(home, "schedule=[Dataset('a')], start_date=START", command="echo {{ ds }} >> $OUT/dates")
    home.write("other.py", "from airflow.sdk import DAG, Asset\ndag = DAG('other', schedule=[Asset('a')])")
    home.start()
    home.run("dags", "list")
    api = Api(home)
    api.post("assets/events", {"asset_id": api.get("assets")["assets"][0]["id"]})
    home.finished_runs("other")
    assert home.runs("job") == []
    home.write(".etesian-dialect", "2")
    assert [run["state"] for run in home.finished_runs("job")] == ["success"]


def test_a_dag_that_has_run_keeps_its_dialect_without_its_sign_or_its_runs(home):
    write_job(home, DAILY.replace("schedule", "schedule_interval"))
    home.start()
    assert days(home.finished_runs("job", 2)) == ["2024-01-01", "2024-01-02"]
    home.run("dags", "pause", "job")
    for run in home.runs("job"):
        Api(home).delete(f"dags/job/dagRuns/{run['run_id']}")
    write_job(home)
    assert (dialect(home), held(home)) == ("2", {})

    home.run("dags", "delete", "job", "-y")
    assert list(held(home)) == ["job"]


def test_a_test_pins_no_dialect(home):
    write_job(home)
    assert (
        "assuming" not in home.run("dags", "test", "job", "2024-01-01", env={"AIRFLOW__ETESIAN__DIALECT": "2"}).stderr
    )
    assert home.lines("periods") == ["2023-12-31..2024-01-01"]
    assert list(held(home)) == ["job"]


def test_an_assumed_dialect_is_kept_until_dates_depend_on_it(home):
    write_job(home, "schedule=None")
    home.run("dags", "trigger", "job")
    write_job(home, "schedule_interval=None")
    assert dialect(home) == "3"
    write_job(home)
    assert list(held(home)) == ["job"]
    write_job(home, DAILY.replace("schedule", "schedule_interval"))
    assert (dialect(home), held(home)) == ("2", {})


def test_a_file_that_airflow_3_generated_does_not_shift_the_dates_of_dialect_2(home):
    bundles = [
        {"name": "dags-folder", "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle", "kwargs": {}}
    ]
    generated = f"[dag_processor]\ndag_bundle_config_list = {json.dumps(bundles)}\n[scheduler]\n"
    config = home.path / "airflow.cfg"
    config.write_text(generated + "create_cron_data_intervals = False\n")
    write_job(home)
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "3"
    assert held(home) == {}

    home.env["AIRFLOW__ETESIAN__DIALECT"] = "2"
    assert "airflow.cfg was made by Airflow 3" in held(home)["job"]
    backfill = (
        "backfill",
        "create",
        "--dag-id",
        "job",
        "--from-date",
        "2024-01-01",
        "--to-date",
        "2024-01-02",
        "--dry-run",
    )
    assert "remove create_cron_data_intervals from airflow.cfg" in home.run(*backfill, status=1).stderr
    home.run(*backfill, env={"AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS": "False"})

    config.write_text(generated)
    home.start()
    home.finished_runs("job", 2)
    assert sorted(home.lines("periods")) == ["2024-01-01..2024-01-02", "2024-01-02..2024-01-03"]
