"""Nothing is lost, and nothing runs twice, whatever is killed."""

import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from service_kit import daily, expect_all_succeed, most_at_once, release, start, started, write_dag

ONCE = 'schedule="@once"'
RETRY_AT_ONCE = ', default_args={"retries": 2, "retry_delay": timedelta(0)}'
PYTHON_STEP = """
    def work(ti):
        note("pids", os.getpid())
        note("started", f"python{ti.try_number}")
        while not os.path.exists(f"{os.environ['OUT']}/go"):
            time.sleep(0.02)
        note("events", "-python")
        ti.xcom_push("pushed", "early")
        return "late"
"""


@pytest.mark.parametrize("ends_while_down", [True, False])
def test_tasks_outlive_a_killed_scheduler_and_their_results_are_collected(home, ends_while_down):
    body = """
    pulled = "{{ ti.xcom_pull('bash') }}-{{ ti.xcom_pull('python') }}-{{ ti.xcom_pull('python', key='pushed') }}"
    both = [step("bash", hold=True, then="echo 42"), PythonOperator(task_id="python", python_callable=work)]
    both >> step("after", pulled)
    """
    write_dag(home, "survivor", ONCE, PYTHON_STEP + body)
    start(home)
    started(home, 2)
    home.stop(signal.SIGKILL)
    if ends_while_down:
        release(home)
        home.until(lambda: {"-bash", "-python"} <= set(home.lines("events")))
    start(home)
    release(home)
    expect_all_succeed(home, "survivor")
    assert sorted(home.lines("started")) == ["42-late-early", "bash", "python1"]


def test_a_scheduler_killed_again_and_again_runs_each_task_once(home):
    write_dag(home, "wide", ONCE, '[step(f"t{n}", hold=True) for n in range(6)]')
    start(home, parallelism=2)
    for count in (1, 3, 5):
        for label in started(home, count):
            release(home, label)
        home.stop(signal.SIGKILL)
        start(home)
    release(home)
    expect_all_succeed(home, "wide")
    assert sorted(home.lines("started")) == [f"t{n}" for n in range(6)]
    assert most_at_once(home) <= 2


def test_after_a_power_cut_only_the_interrupted_try_is_repeated(home):
    body = 'step("done") >> step("cut", "cut{{ ti.try_number }}", hold=True) >> step("after")'
    write_dag(home, "outage", ONCE + RETRY_AT_ONCE, body)
    write_dag(home, "promised", body='step("promised", hold=True, retries=1, retry_delay=timedelta(0))')
    start(home, "promised")
    started(home, 2)
    home.run("dags", "trigger", "promised")
    home.kill_all()

    release(home)
    start(home)
    expect_all_succeed(home, "outage")
    expect_all_succeed(home, "promised")
    assert [label for label in home.lines("started") if label != "promised"] == ["done", "cut1", "cut2", "after"]


def test_a_killed_task_spends_one_try_and_calls_back_once(home):
    body = f"""{PYTHON_STEP}
    def slowly(context):
        time.sleep(0.5)
        note("callbacks", "retry")

    PythonOperator(task_id="python", python_callable=work, on_retry_callback=slowly,
                   on_failure_callback=lambda context: note("callbacks", "failure"))
    """
    write_dag(home, "victim", ONCE + RETRY_AT_ONCE, body)
    start(home)
    started(home, 1)
    os.kill(int(home.lines("pids")[0]), signal.SIGKILL)
    started(home, 2)
    home.until(lambda: home.lines("callbacks"))
    release(home)
    expect_all_succeed(home, "victim")
    assert home.lines("started") == ["python1", "python2"]
    assert home.lines("callbacks") == ["retry"]


@pytest.mark.parametrize("parent", ["runner", "python"])
def test_a_try_whose_parent_dies_is_repeated_only_once_its_descendants_are_gone(home, parent):
    body = """
        first = "echo $PPID > $OUT/parent; setsid flock $OUT/lock sh -c 'echo held >> $OUT/started; sleep 600'"
        BashOperator(task_id="t", bash_command=f"if [ -e $OUT/parent ]; then flock -n $OUT/lock true; else {first}; fi",
                     retries=1, retry_delay=timedelta(0), pre_execute=HOOK)
    """
    write_dag(home, "orphan", ONCE, body.replace("HOOK", "None" if parent == "runner" else "lambda context: None"))
    start(home)
    started(home, 1)
    pid = int(home.lines("parent")[0])
    assert parent.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
    os.kill(pid, signal.SIGKILL)
    expect_all_succeed(home, "orphan")


def test_a_notification_cut_off_by_a_power_cut_is_sent_after_it(home):
    body = """
        def alert(context):
            note("started", "alert")
            while not os.path.exists(f"{os.environ['OUT']}/go"):
                time.sleep(0.02)
            note("sent", context["ti"].task_id)

        step("work", then="false", on_failure_callback=alert)
    """
    write_dag(home, "alarm", ONCE, body)
    start(home)
    started(home, 2)
    home.kill_all()
    release(home)
    start(home)
    home.until(lambda: [call["state"] for call in home.rows("callbacks", "list", "alarm")] == ["success"])
    assert home.lines("sent") == ["work"]
    assert home.lines("started") == ["work", "alert", "alert"]


@pytest.mark.parametrize("power_cuts", [False, True])
def test_kills_at_any_moment_lose_no_task_and_start_no_try_twice(home, power_cuts):
    body = """
        def work(ti, ds):
            ti.xcom_push("asked", "the scheduler")
            note("started", f"{ds}.{ti.task_id}.{ti.try_number}")

        last = step("first", "{{ ds }}.first.{{ ti.try_number }}")
        for n in range(4):
            bash = step(f"bash{n}", "{{ ds }}.{{ ti.task_id }}.{{ ti.try_number }}", then="sleep 0.05")
            last = last >> bash >> PythonOperator(task_id=f"python{n}", python_callable=work)
    """
    write_dag(home, "storm", daily(8) + ', max_active_runs=3, default_args={"retries": 9}', body)
    dice = random.Random(7)
    for _ in range(8):
        home.start()
        time.sleep(dice.uniform(0, 0.6))
        if power_cuts:
            home.kill_all()
        else:
            home.stop(signal.SIGKILL)
    start(home)
    expect_all_succeed(home, "storm", 8)
    tries = home.lines("started")
    assert len(set(tries)) == len(tries)
    assert len({label.rpartition(".")[0] for label in tries}) == 8 * 9
    assert power_cuts or all(label.endswith(".1") for label in tries)


def test_orders_given_while_the_service_is_down_start_nothing_until_it_is_up(home):
    write_dag(home, "offline", body='step("a") >> step("b")')
    home.run("dags", "trigger", "offline", "--run-id", "mine")
    home.run("tasks", "mark", "offline", "a", "mine", "success")
    assert home.lines("started") == []
    start(home)
    expect_all_succeed(home, "offline")
    assert home.lines("started") == ["b"]


def test_a_file_that_hangs_holds_up_no_other(home):
    home.write("a_hang.py", "import time\nfrom airflow.sdk import DAG\ntime.sleep(600)")
    write_dag(home, "sound", ONCE)
    home.start({"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300"})
    assert started(home, 1) == ["work"]
    write_dag(home, "later", ONCE, 'step("later")')
    assert started(home, 2) == ["work", "later"]


@pytest.mark.sqlite_only
def test_a_volatile_file_is_read_again_after_the_clock_is_set_back(home):
    write_dag(home, "moving", body='note("imports", time.time())')
    home.run("dags", "reserialize")
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
        database.execute("UPDATE dag_file SET loaded_at = loaded_at * 2")
    imports = len(home.lines("imports"))
    home.start()
    home.until(lambda: len(home.lines("imports")) > imports)


@pytest.mark.sqlite_only
def test_a_second_scheduler_is_refused_and_the_first_carries_on(home):
    write_dag(home, "busy", ONCE, 'step("work", hold=True)')
    start(home)
    started(home, 1)
    assert "already" in home.run("scheduler", status=1).stderr
    release(home)
    expect_all_succeed(home, "busy")
    assert home.lines("started") == ["work"]


def test_sigterm_leaves_nothing_behind_when_idle(home):
    write_dag(home, "brief", ONCE)
    start(home)
    expect_all_succeed(home, "brief")
    assert home.stop() == 0
    home.until(lambda: not home.processes())


def test_sigterm_loses_no_running_task(home):
    write_dag(home, "busy", ONCE, 'step("work", hold=True) >> step("after")')
    start(home)
    started(home, 1)
    assert home.stop() == 0
    release(home)
    start(home)
    expect_all_succeed(home, "busy")
    assert home.lines("started") == ["work", "after"]


@pytest.mark.sqlite_only
def test_a_full_disk_stops_new_work_until_there_is_room(home, request):
    if "ETESIAN_TEST_OWN_MOUNTS" not in os.environ:
        run_again_with_private_mounts(request)
        return
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", home.path], check=True)
    write_dag(home, "cramped", ONCE, 'step("first", hold=True) >> step("second")')
    start(home)
    started(home, 1)

    ballast = home.path / "ballast"
    with pytest.raises(OSError, match="No space"), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    release(home)
    home.until(lambda: "disk" in home.service_log.read_text())
    assert home.lines("started") == ["first"]

    ballast.unlink()
    expect_all_succeed(home, "cramped")
    assert home.lines("started") == ["first", "second"]


def run_again_with_private_mounts(request):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("needs a mount namespace of its own")
    scratch = request.getfixturevalue("tmp_path") / "inner"
    test = f"{Path(__file__)}::{request.node.name}"
    command = [*unshare, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp", scratch, test]
    inner = subprocess.run(command, env=os.environ | {"ETESIAN_TEST_OWN_MOUNTS": "1"}, capture_output=True, text=True)
    assert inner.returncode == 0, inner.stdout + inner.stderr
