"""Nothing is lost, and nothing runs twice, whatever is killed."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from service_kit import expect_all_succeed, most_at_once, release, start, started, write_dag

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
