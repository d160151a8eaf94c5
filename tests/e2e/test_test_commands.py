"""`dags test`, `tasks test` and `tasks render`, as a person at a terminal or a script uses them."""

import contextlib
import os
import pty
import re
import signal
import sqlite3
import subprocess

import pytest

HEAD = """
    from datetime import datetime
    from airflow.sdk import DAG
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.python import PythonOperator
"""

FAILING = f"""{HEAD}
    with DAG("job"):
        first = BashOperator(task_id="first", bash_command="sleep 0.4")
        broken = BashOperator(task_id="broken", bash_command="seq 101 130; exit 3")
        first >> broken >> BashOperator(task_id="last", bash_command="true")
"""

ENDLESS = f"""{HEAD}
    def python():
        import subprocess
        subprocess.run("setsid sleep 600 & echo python >> $OUT/started; sleep 600", shell=True)

    with DAG("job"):
        done = BashOperator(task_id="done", bash_command="sleep 600 > /dev/null 2>&1 &")
        bash = BashOperator(task_id="bash", bash_command="setsid sleep 600 & echo bash >> $OUT/started; wait")
        done >> [bash, PythonOperator(task_id="python", python_callable=python, retries=3)]
"""

ECHO = f"""{HEAD}
    with DAG("job", params={{"who": "nobody"}}, schedule="@daily", start_date=datetime(2024, 3, 5),
             end_date=datetime(2024, 3, 5), catchup=True):
        a = BashOperator(task_id="a", bash_command="echo {{{{ ds }}}} {{{{ params.who }}}} $EXTRA | tee -a $OUT/a")
        a >> BashOperator(task_id="b", bash_command="echo got {{{{ ti.xcom_pull('a') }}}} | tee -a $OUT/b")
"""


def test_a_terminal_gets_a_status_line_and_the_failing_tasks_last_lines(home):
    home.write("job.py", FAILING)
    ours, theirs = pty.openpty()
    command = home.spawn("dags", "test", "job", stdout=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(4096):
            screen += piece
    assert command.wait() == 1
    assert b"\r\x1b[K" in screen
    text = re.sub(r"\x1b\[\d*[mK]", "", screen.decode())
    assert re.search(r"\[0/3\].*first \(running\)", text)
    summary = text[text.index("broken failed") :]
    assert "130" in summary.split()
    assert "101" not in summary.split()
    assert "1 success, 1 failed, 1 upstream_failed" in summary


def test_a_pipe_gets_plain_lines(home):
    home.write("job.py", FAILING)
    output = home.run("dags", "test", "job", status=1).stdout
    assert "\x1b" not in output
    assert "broken | 130" in output.splitlines()
    assert "exited with status 3" in output


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_running(home, how):
    home.write("job.py", ENDLESS)
    command = home.spawn("dags", "test", "job", stdout=subprocess.DEVNULL)
    home.until(lambda: len(home.lines("started")) == 2)
    os.killpg(command.pid, how)
    assert command.wait(timeout=30) == 128 + how
    assert home.processes() == []
    assert home.states("job") == {"done": "success", "bash": "failed", "python": "failed"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("task", ["bash", "python"])
def test_a_tested_task_does_not_outlive_its_command(home, task, how):
    home.write("job.py", ENDLESS)
    command = home.spawn("tasks", "test", "job", task, stdout=subprocess.DEVNULL)
    home.until(lambda: home.lines("started"))
    command.send_signal(how)
    assert command.wait(timeout=30) != 0
    home.until(lambda: not home.processes())


def test_tasks_test_takes_params_and_variables_and_stores_nothing(home):
    home.write("job.py", ECHO)
    flags = ["-t", '{"who": "me"}', "--env-vars", '{"EXTRA": "too"}']
    assert "2024-03-07 me too\n" in home.run("tasks", "test", "job", "a", "2024-03-07", *flags).stdout
    home.run("tasks", "test", "job", "a", "2024-03-07", "--dry-run")
    assert home.lines("a") == ["2024-03-07 me too"]
    assert home.runs("job") == []
    assert not (home.path / "logs").exists()


def test_a_task_can_be_tested_and_rendered_in_an_earlier_run(home):
    home.write("job.py", ECHO)
    home.run("dags", "test", "job", "2024-03-05", "--conf", '{"who": "you"}', "--mark-success-pattern", "b")
    assert home.lines("b") == []
    assert "echo got 2024-03-05 you |" in home.run("tasks", "render", "job", "b", "2024-03-05").stdout
    home.run("tasks", "test", "job", "b", home.runs("job")[0]["run_id"])
    assert home.lines("b") == ["got 2024-03-05 you"]


def test_a_test_run_replaces_the_last_but_never_stands_in_for_a_real_one(home):
    home.write("job.py", ECHO)
    for _ in range(2):
        home.run("dags", "test", "job", "2024-03-05")
    assert len(home.runs("job")) == 1
    home.run("dags", "unpause", "job")
    home.start()
    [real] = [run for run in home.finished_runs("job", 2) if run["run_id"].startswith("scheduled__")]
    home.run("dags", "test", "job", "2024-03-05")
    assert len(home.lines("a")) == 4
    assert real in home.runs("job")


@pytest.mark.parametrize(
    ("damage", "message"), [("PRAGMA user_version = 999", "upgrade etesian"), ("PRAGMA application_id = 7", "another")]
)
def test_a_database_that_is_not_ours_to_change_is_refused(home, damage, message):
    home.run("variables", "set", "kept", "yes")
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database:
        database.execute(damage)
        assert message in home.run("variables", "delete", "kept", status=1).stderr
        assert database.execute("SELECT key FROM variable").fetchall() == [("kept",)]


def test_a_reader_that_goes_away_ends_the_test_run(home):
    home.write("job.py", f'{HEAD}\n    BashOperator(task_id="a", bash_command="yes", dag=(dag := DAG("job")))')
    command = home.spawn("dags", "test", "job", stdout=subprocess.PIPE)
    command.stdout.readline()
    command.stdout.close()
    assert command.wait(timeout=30) != 0
    assert home.states("job") == {"a": "failed"}
    assert home.processes() == []
