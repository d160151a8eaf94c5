"""Work that cannot go on stays put, and says why."""

import shutil

import pytest

HEAD = """
    import os
    from datetime import datetime, timedelta
    from airflow.sdk import DAG
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.sensors.filesystem import FileSensor

    DAYS = dict(schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3), catchup=True)
    FAILS_ON_THE_2ND = "test {{ ds }} != 2024-01-02 || test -e $OUT/mended"
"""
UNPAUSED = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"}


def run_states(home):
    return [run["state"] for run in home.runs("job")]


def test_a_failure_that_a_clean_up_hides_still_holds_the_next_run(home):
    home.write(
        "job.py",
        f"""{HEAD}
    with DAG("job", wait_for_previous_run=True, **DAYS):
        work = BashOperator(task_id="work", bash_command=FAILS_ON_THE_2ND)
        work >> BashOperator(task_id="tidy", bash_command="true", trigger_rule="all_done")
    """,
    )
    home.start(UNPAUSED)
    home.finished_runs("job", 2)
    assert run_states(home) == ["success", "success", "queued"]
    assert "waits until all of scheduled__2024-01-02" in home.run("dags", "state", "job", "2024-01-03").stderr
    (home.out / "mended").touch()
    home.run("dags", "resume", "job", "2024-01-02")
    home.finished_runs("job", 3)


def test_a_manual_run_on_a_scheduled_date_counts_as_the_previous_run(home):
    home.write(
        "job.py",
        f"""{HEAD}
    with DAG("job", wait_for_previous_run=True, **DAYS):
        BashOperator(task_id="work", bash_command=FAILS_ON_THE_2ND)
    """,
    )
    home.run("dags", "trigger", "job", "-l", "2024-01-02")
    home.run("dags", "unpause", "job")
    home.start()
    home.finished_runs("job", 2)
    assert run_states(home) == ["success", "failed", "queued"]


def test_a_backfill_that_waits_on_a_failed_day_says_so(home):
    home.write(
        "job.py",
        f"""{HEAD}
    with DAG("job", **DAYS):
        BashOperator(task_id="work", bash_command=FAILS_ON_THE_2ND, depends_on_past=True)
    """,
    )
    home.start()
    result = home.run("dags", "backfill", "job", "-s", "2024-01-01", "-e", "2024-01-03", status=1)
    assert "1 run of the backfill cannot go on" in result.stderr


def test_a_missing_pool_is_named_and_awaited(home):
    home.write(
        "job.py", f'{HEAD}\n    BashOperator(task_id="a", bash_command="true", pool="typo", dag=(dag := DAG("job")))'
    )
    home.start(UNPAUSED)
    home.run("dags", "trigger", "job")
    home.until(lambda: "pool 'typo', which does not exist" in home.service_log.read_text())
    home.run("pools", "set", "typo", "1", "")
    assert home.finished_runs("job")[0]["state"] == "success"


def test_a_native_timeout_has_its_class_and_shows_no_secret(home):
    home.write(
        "job.py",
        f"""{HEAD}
    def tell(context):
        with open(os.path.join(os.environ["OUT"], context["ti"].task_id), "w") as file:
            print(type(context["exception"]).__name__, file=file)

    with DAG("job", default_args=dict(on_failure_callback=tell)):
        FileSensor(task_id="file", filepath="/nowhere/{{{{ var.value.api_token }}}}", timeout=0.1)
        BashOperator(task_id="bash", bash_command="sleep 60", execution_timeout=timedelta(seconds=0.1))
    """,
    )
    home.run("variables", "set", "api_token", "hunter22")
    output = home.run("dags", "test", "job", status=1).stdout
    assert (home.lines("file"), home.lines("bash")) == (["AirflowSensorTimeout"], ["AirflowTaskTimeout"])
    assert "/nowhere/***" in output
    assert "hunter22" not in output


@pytest.mark.sqlite_only
def test_a_scheduler_on_a_copy_of_the_home_leaves_the_originals_tasks_alone(home, tmp_path):
    command = "echo up >> $OUT/started; until test -e $OUT/go; do sleep 0.05; done"
    home.write("job.py", f'{HEAD}\n    BashOperator(task_id="a", bash_command="{command}", dag=(dag := DAG("job")))')
    home.start(UNPAUSED)
    home.run("dags", "trigger", "job")
    home.until(lambda: home.lines("started"))
    copy = {"AIRFLOW_HOME": str(tmp_path / "copy")}
    shutil.copytree(home.path, copy["AIRFLOW_HOME"], ignore=shutil.ignore_patterns("socket", "doorbell"))
    other = home.spawn("scheduler", env=copy)
    home.until(lambda: home.rows("dags", "list-runs", "job", env=copy)[0]["state"] == "failed")
    other.terminate()
    other.wait()
    (home.out / "go").touch()
    assert home.finished_runs("job")[0]["state"] == "success"


def test_a_task_that_finished_while_the_service_was_down_is_not_cleared_as_running(home):
    command = "echo up >> $OUT/started; until test -e $OUT/go; do sleep 0.05; done"
    home.write("job.py", f'{HEAD}\n    BashOperator(task_id="a", bash_command="{command}", dag=(dag := DAG("job")))')
    home.start(UNPAUSED)
    home.run("dags", "trigger", "job")
    home.until(lambda: home.lines("started"))
    home.stop()
    (home.out / "go").touch()
    home.until(lambda: not home.processes())
    home.run("tasks", "clear", "job", "--only-running", "--yes")
    assert home.states("job") == {"a": "success"}
    home.start()
    assert home.finished_runs("job")[0]["state"] == "success"
    assert home.lines("started") == ["up"]
