"""`etesian why` against a running service. The wording is pinned, and each suggested command is tried."""

import json
import re
import shlex

from service_kit import daily, expect_all_succeed, release, start, started, write_dag

SENSOR = "from airflow.providers.standard.sensors.external_task import ExternalTaskSensor\n"


def why(home, *args):
    return json.loads(home.run("why", *args, "-o", "json").stdout)


def settled(home, code, *args):
    """The answer, once its root has this code."""
    home.until(lambda: why(home, *args)["chain"][-1]["code"] == code)
    return why(home, *args)


def obey(home, answer):
    assert answer["commands"]
    for command in answer["commands"]:
        home.run(*shlex.split(command)[1:])


def wait_for(dag_id, task_id, more=""):
    return f"{SENSOR}ExternalTaskSensor(task_id='wait', external_dag_id={dag_id!r}, external_task_id={task_id!r}{more})"


def test_it_follows_a_wait_across_dags_and_runs_to_the_failure(home):
    load = """step("load", then="echo 'no such table'; test -e $OUT/go", depends_on_past=True)"""
    write_dag(home, "dwh", daily(2), load)
    write_dag(home, "mart", daily(2), wait_for("dwh", "load") + " >> step('report')")
    start(home, "dwh", "mart")
    home.until(lambda: len(home.runs("mart")) == 2)
    answer = settled(home, "failed", "mart", "report")

    assert answer["summary"].startswith(
        "'report' waits for 'wait', which waits for 'dwh.load' of 2024-01-02,"
        " which waits (depends_on_past) for 'load' of 2024-01-01, which failed: "
    )
    assert any("no such table" in line for line in answer["log"])
    assert answer["commands"] == ["etesian dags resume dwh scheduled__2024-01-01T00:00:00+00:00"]
    text = home.run("tasks", "failed-deps", "mart", "report", "2024-01-02").stdout.splitlines()
    assert text[:2] == ["mart, run scheduled__2024-01-02T00:00:00+00:00", "  'report' waits for 'wait'"]
    assert text[-2:] == ["To move it on:", "  " + answer["commands"][0]]

    release(home)
    obey(home, answer)
    expect_all_succeed(home, "mart", 2)
    assert why(home, "mart")["summary"] == (
        "the next run of 'mart' comes only when it is triggered: its schedule has no more runs"
    )


def test_a_sensor_is_not_said_to_wait_for_an_item_whose_skip_it_accepts(home):
    tasks = """
        BashOperator.partial(task_id="load").expand(bash_command=["true", "exit 99"]) >> step(
            "report", hold=True, trigger_rule="none_failed"
        )
    """
    write_dag(home, "dwh", daily(1), tasks)
    write_dag(home, "mart", daily(1), wait_for("dwh", None, ", external_task_ids=['load', 'report']"))
    start(home, "dwh", "mart")
    home.until(lambda: "report" in home.lines("started") and home.runs("mart"))
    home.until(lambda: why(home, "mart", "wait")["chain"][0]["code"] == "waiting")

    answer = why(home, "mart", "wait")
    assert answer["summary"].startswith("'wait' waits for 'dwh.report' of 2024-01-01, which has been running for ")
    assert answer["commands"] == []
    release(home)
    expect_all_succeed(home, "mart")


def test_it_names_who_holds_a_pool_and_the_deadlock_that_they_make(home):
    home.run("pools", "set", "narrow", "1", "The team's")
    write_dag(home, "source", daily(1) + ", is_paused_upon_creation=True", "step('load', pool='narrow')")
    write_dag(home, "user", daily(1), wait_for("source", "load", ", pool='narrow'"))
    start(home, "source", "user")
    answer = settled(home, "paused", "user", "wait")
    assert answer["summary"] == "'wait' waits for 'source.load' of 2024-01-01, which is held because 'source' is paused"
    obey(home, answer)

    home.until(lambda: why(home, "source", "load")["deadlock"])
    answer = why(home, "source", "load")
    assert answer["summary"] == (
        "'load' waits for room in pool 'narrow' (1 slot), held by 'user.wait' of 2024-01-01,"
        " which waits for 'source.load' of 2024-01-01: a deadlock"
    )
    obey(home, answer)
    expect_all_succeed(home, "user")
    assert home.rows("pools", "get", "narrow")[0]["description"] == "The team's"


def test_it_names_each_limit(home):
    body = """
    step("a", hold=True, priority_weight=9)
    step("b")
    step("nowhere", pool="missing")
    """
    write_dag(home, "d", daily(2) + ", max_active_runs=1, max_active_tasks=1", body)
    write_dag(home, "other")
    start(home, "d", "other", parallelism=1)
    started(home, 1)
    home.run("dags", "trigger", "other")
    home.run("dags", "trigger", "d", "-r", "extra")
    first = ("--run", "2024-01-01")

    assert re.fullmatch(r"'a' has been running for .+", why(home, "d", "a", *first)["summary"])
    assert why(home, "d", "b", *first)["summary"] == "'b' waits for room in max_active_tasks (1), held by 'a'"
    assert settled(home, "parallelism", "other", "work")["summary"] == (
        "'work' waits for room in [core] parallelism (1), held by 'd.a' of 2024-01-01"
    )
    assert why(home, "d", "b", "--run", "extra")["summary"] == (
        "'b' waits for the start of the run of extra, which waits for room in max_active_runs (1), held by the run of"
        " 2024-01-01, which waits for 'nowhere', which needs 1 slot of pool 'missing', which does not exist"
    )
    assert why(home, "d", "nowhere", *first)["commands"] == ["etesian pools set missing 1"]


def test_it_says_what_will_never_come(home):
    write_dag(home, "source", daily(3), "step('load')")
    write_dag(home, "late", daily(1), wait_for("source", "load", ", execution_delta=timedelta(hours=-9)"))
    write_dag(home, "renamed", daily(1), wait_for("source", "laod"))
    write_dag(home, "lost", daily(1), wait_for("sauce", "load"))
    start(home, "source", "late", "renamed", "lost")

    answer = settled(home, "not_scheduled", "late")
    assert answer["chain"][-1]["text"] == (
        "'source.load' of 2024-01-01 09:00 will never come: the schedule of 'source' (0 0 * * *) has no such logical"
        " date; its nearest are 2024-01-01 and 2024-01-02"
    )
    obey(home, answer)
    expect_all_succeed(home, "late")
    assert settled(home, "no_such_task", "renamed")["summary"].endswith("no such task or group; did you mean 'load'?")
    assert "there is no DAG 'sauce'" in settled(home, "no_such_dag", "lost")["summary"]


def test_it_explains_skips_and_failures_of_a_finished_run(home):
    body = """
    from airflow.providers.standard.operators.python import BranchPythonOperator
    pick = BranchPythonOperator(task_id="pick", python_callable=lambda: "left")
    left, right = step("left"), step("right")
    pick >> [left, right] >> step("join")
    step("broken", then="false") >> step("next") >> step("last")
    """
    write_dag(home, "d", body=body)
    home.run("dags", "test", "d", status=1)

    answer = why(home, "d", "join")
    assert answer["summary"] == (
        "'join' was skipped (all_success) because of 'right',"
        " which was skipped: 'pick' is a branch or a short circuit, and left it out"
    )
    assert [link["task_id"] for link in why(home, "d", "last")["chain"]] == ["last", "next", "broken"]
    assert [link["code"] for link in why(home, "d")["chain"]] == ["failed", "failed"]
    assert "did you mean 'join'?" in home.run("why", "d", "jion", status=1).stderr


def test_it_explains_a_dag_that_has_no_run(home):
    write_dag(home, "paused", daily(1) + ", is_paused_upon_creation=True")
    write_dag(home, "manual")
    write_dag(home, "fed", "schedule=[Asset('orders'), Asset('prices')]")
    write_dag(home, "early", "schedule=CronDataIntervalTimetable('@daily', 'UTC'), start_date=datetime(2099, 1, 1)")

    assert why(home, "paused")["commands"] == ["etesian dags unpause paused", "etesian standalone"]
    assert why(home, "manual")["commands"][0] == "etesian dags trigger manual"
    assert "'orders' and 'prices' have not been updated" in why(home, "fed")["summary"]
    assert re.fullmatch(
        r"the next run of 'early' is due at 2099-01-02 00:00:00 UTC, in .*,"
        r" once its period from 2099-01-01 to 2099-01-02 is over",
        why(home, "early")["summary"],
    )
    write_dag(home, "manual", body="1 / 0")
    assert re.search(r"does not load: .*manual.py:\d+: ZeroDivisionError", why(home, "manual")["summary"])


def test_a_long_chain_is_abridged(home):
    body = """
    from airflow.sdk import chain
    chain(step("first", hold=True), *[step(f"t{n}") for n in range(200)])
    """
    write_dag(home, "d", daily(1), body)
    start(home, "d")
    started(home, 1)
    assert why(home, "d", "t199")["chain"][0]["text"] == "'t199' waits for 199 more in a row, then 'first'"
