"""How tasks' processes start and end: from a private file, with time to clean up, and never beside the last try's."""

import os
import signal
from pathlib import Path

import pytest
from container_kit import as_pid_1, children_of
from service_kit import expect_all_succeed, release, start, started, write_dag

ONCE = 'schedule="@once"'
# Any hook makes a Bash task run in Python.
PATHS = {"native": "None", "python": "lambda context: None"}
both_paths = pytest.mark.parametrize("path", PATHS)
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root, to run as another user")

# It prints, uses its working folder and outlasts a command, all after the signal.
TRAPPING = (
    "trap 'echo cleaning; sleep 0.5 && touch here && echo tidied up && echo trapped >> $OUT/events; exit 1' TERM; "
    "echo bash >> $OUT/started; sleep 600 & wait"
)
REMOTE = """
    from airflow.sdk import BaseOperator, Variable

    class Remote(BaseOperator):
        def execute(self, context):
            note("started", f"remote{context['ti'].try_number}")
            if context["ti"].try_number == 1:
                time.sleep(600)

        def on_kill(self):
            note("cancelling", os.getpid())
            time.sleep(0.5)
            note("events", Variable.get("word", "cancelled"))
"""


def logs(home):
    return "".join(path.read_text() for path in (home.path / "logs").rglob("attempt=*.log"))


def run_id(home, dag_id):
    return home.runs(dag_id)[0]["run_id"]


def is_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize("form", ["native", "python", "decorated", "yaml", "sensor"])
def test_a_script_runs_from_a_private_file_that_is_then_removed(home, form):
    script = (
        'echo "$(stat -c %a "$0") $(grep -c sesame /proc/$$/cmdline)" > $OUT/seen; realpath "$0" > $OUT/file\n'
        f"# {'longer than a command line may be ' * 4000}\n"
    )
    home.write("job.sh", script)
    if form == "yaml":
        home.write("d.yml", "d:\n  tasks:\n    - {task_id: t, operator: bash, bash_command: job.sh}\n")
    elif form == "sensor":
        sensor = f'BashSensor(task_id="t", bash_command={script!r})'
        write_dag(home, "d", body=f"from airflow.providers.standard.sensors.bash import BashSensor\n{sensor}")
    elif form == "decorated":
        write_dag(home, "d", body='from airflow.sdk import task\ntask.bash(lambda: "job.sh", task_id="t")()')
    else:
        write_dag(home, "d", body=f'BashOperator(task_id="t", bash_command="job.sh", pre_execute={PATHS[form]})')
    home.run("dags", "test", "d")
    assert home.lines("seen") == ["600 0"]
    assert not Path(home.lines("file")[0]).exists()


@both_paths
@pytest.mark.parametrize("cause", ["timeout", "mark"])
def test_a_term_trap_finishes_with_its_output_open(home, path, cause):
    limit = "timedelta(seconds=2)" if cause == "timeout" else "None"
    arguments = f"bash_command={TRAPPING!r}, execution_timeout={limit}, pre_execute={PATHS[path]}"
    write_dag(home, "d", ONCE, f'BashOperator(task_id="t", {arguments})')
    start(home)
    started(home, 1)
    if cause == "mark":
        home.run("tasks", "mark", "d", "t", run_id(home, "d"), "failed")
    home.until(lambda: home.lines("events"))
    assert home.lines("events") == ["trapped"]
    home.until(lambda: any(line.endswith("tidied up") for line in logs(home).splitlines()))


def test_a_timeout_that_python_drops_is_raised_again(home):
    body = """
    class Slow:
        def __del__(self):
            time.sleep(600)

    def work():
        Slow()
        time.sleep(600)

    PythonOperator(task_id="t", python_callable=work, execution_timeout=timedelta(seconds=0.5))
    """
    write_dag(home, "d", body=body)
    result = home.run("dags", "test", "d", status=1, env={"AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": "600"})
    assert "ran past its execution_timeout" in result.stdout


def test_a_cleared_task_starts_again_only_after_on_kill_and_its_subprocesses_traps(home):
    body = f"""{REMOTE}
    def spawn(context):
        import subprocess

        if context["ti"].try_number == 1:
            subprocess.Popen(["bash", "-c", {TRAPPING!r}], cwd=os.environ["OUT"])
        else:
            note("events", "again")

    Remote(task_id="t", pre_execute=spawn)
    """
    write_dag(home, "d", ONCE, body)
    start(home)
    started(home, 2)
    home.run("tasks", "clear", "d", "--yes")
    # A second signal, as from `systemctl kill`, must not cut it short.
    os.kill(int(home.until(lambda: home.lines("cancelling"))[0]), signal.SIGTERM)
    home.until(lambda: "again" in home.lines("events"))
    assert home.lines("events") == ["cancelled", "trapped", "again"]


@both_paths
@pytest.mark.parametrize("ending", ["exit 1", "sleep 600"])
def test_a_daemon_that_hides_and_ignores_sigterm_is_dead_before_the_retry(home, path, ending):
    daemon = "(env -i setsid flock $OUT/lock sh -c \"trap '' TERM; touch $OUT/held; sleep 600\" >/dev/null 2>&1 &)"
    first = f"{daemon}; until [ -e $OUT/held ]; do sleep 0.02; done; {ending}"
    command = f"if [ -e $OUT/held ]; then flock -n $OUT/lock true; else {first}; fi"
    arguments = "retries=1, retry_delay=timedelta(0), execution_timeout=timedelta(seconds=2)"
    write_dag(
        home, "d", body=f'BashOperator(task_id="t", bash_command={command!r}, {arguments}, pre_execute={PATHS[path]})'
    )
    home.run("dags", "test", "d", env={"AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": "0.2"})


def test_a_daemon_forked_from_python_ends_with_a_failed_try_but_outlives_a_success(home):
    body = """
    def daemonise(ti):
        from multiprocessing import resource_tracker

        # This ignores SIGTERM, and lives as long as the process that waits for the callback.
        resource_tracker.ensure_running()
        if os.fork() == 0:
            os.setsid()
            if daemon := os.fork():
                note("daemons", daemon)
            else:
                time.sleep(600)
            os._exit(0)
        os.wait()
        assert ti.try_number == 2

    PythonOperator(task_id="t", python_callable=daemonise, retries=1, retry_delay=timedelta(0), on_retry_callback=print)
    """
    write_dag(home, "d", body=body)
    home.run("dags", "test", "d", env={"AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": "600"})
    assert [is_alive(pid) for pid in home.lines("daemons")] == [False, True]


@needs_root
@pytest.mark.parametrize("cause", ["timeout", "crash"])
def test_no_retry_starts_beside_a_process_that_may_not_be_signalled(home, cause):
    # As under sudo, it has another user and neither mark. It waits on a pipe, since it cannot reach $OUT.
    other = "exec prlimit --locks=unlimited setpriv --reuid=65534 env -i /bin/cat <$OUT/pipe"
    command = (
        f"echo try{{{{ ti.try_number }}}} >> $OUT/started; [ -e $OUT/go ] || {{ echo $$ $PPID >$OUT/ids; {other}; }}"
    )
    limit = "timedelta(seconds=2)" if cause == "timeout" else "None"
    arguments = f"retries=1, retry_delay=timedelta(0), execution_timeout={limit}"
    write_dag(home, "d", ONCE, f'BashOperator(task_id="t", bash_command={command!r}, {arguments})')
    os.mkfifo(home.out / "pipe")
    with open(home.out / "pipe", "r+b", buffering=0):
        env = {"AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": "0.2"}
        home.spawn("scheduler", env=env, prefix=["setpriv", "--bounding-set=-kill"])
        pid, runner = map(int, home.until(lambda: home.lines("ids"))[0].split())
        home.until(lambda: Path(f"/proc/{pid}/comm").read_text() == "cat\n")
        if cause == "crash":
            os.kill(runner, signal.SIGKILL)
        home.until(lambda: f"may not signal its process {pid} (cat)" in home.run("why", "d", status=None).stdout)
        assert home.lines("started") == ["try1"]
        release(home)
    expect_all_succeed(home, "d")
    assert home.lines("started") == ["try1", "try2"]


def test_sigterm_to_the_runner_lets_on_kill_finish(home):
    write_dag(home, "d", ONCE, f'{REMOTE}\n    Remote(task_id="t", retries=1)')
    start(home)
    started(home, 1)
    [runner] = [pid for pid in home.processes() if b"\0runner\0" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    os.kill(runner, signal.SIGTERM)
    # An interrupted try is retried with no delay.
    expect_all_succeed(home, "d")
    assert home.lines("events") == ["cancelled"]


@pytest.mark.parametrize("kind", ["try", "callback"])
def test_an_import_that_hangs_for_a_try_or_a_callback_is_ended(home, kind):
    body = f"""
    from airflow.sdk import get_parsing_context

    if get_parsing_context().dag_id and os.path.exists(os.environ["OUT"] + "/hang"):
        os.remove(os.environ["OUT"] + "/hang")
        time.sleep(600)  # here
    step("t", then="touch $OUT/hang; kill -9 $PPID", on_failure_callback=print if {kind == "callback"} else None)
    """
    write_dag(home, "d", body=body)
    if kind == "try":
        (home.out / "hang").touch()
    result = home.run("dags", "test", "d", status=1, env={"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "4"})
    assert "the import of the DAG's file timed out after 4" in result.stdout + result.stderr
    assert 'd.py", line' in result.stdout
    assert home.lines("started") == ([] if kind == "try" else ["t"])


def test_a_trigger_whose_import_hangs_fails_and_holds_up_no_other(home):
    trigger = """
        import sys, time
        from airflow.triggers.base import BaseTrigger, TriggerEvent

        if "etesian.triggerer.main" in sys.modules and __name__ == "hangs":
            time.sleep(600)

        class Nap(BaseTrigger):
            def serialize(self):
                return f"{__name__}.Nap", {}

            async def run(self):
                yield TriggerEvent(1)
    """
    home.write("hangs.py", trigger)
    home.write("sound.py", trigger)
    body = """
    from airflow.sdk import BaseOperator

    class Defer(BaseOperator):
        def execute(self, context):
            self.defer(trigger=__import__(self.task_id).Nap(), method_name="done")

        def done(self, context, event):
            pass

    Defer(task_id="hangs") >> Defer(task_id="sound", trigger_rule="all_done")
    """
    write_dag(home, "d", body=body)
    result = home.run("dags", "test", "d", env={"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "4"})
    assert home.states("d") == {"hangs": "failed", "sound": "success"}
    assert "hangs.Nap passed [core] dagbag_import_timeout" in result.stdout


@pytest.mark.parametrize("missing", ["temporary", "logs"])
def test_a_task_waits_for_a_folder_that_cannot_be_made_and_says_so(home, missing):
    folder = home.out / missing
    folder.touch()
    home.env["TMPDIR" if missing == "temporary" else "AIRFLOW__LOGGING__BASE_LOG_FOLDER"] = str(folder)
    write_dag(home, "d", ONCE, 'step("t", "try{{ ti.try_number }}", hold=True)')
    start(home, "d")
    said = home.until(lambda: "waits for room" in (why := home.run("why", "d", status=None).stdout) and why)
    assert str(folder) in said
    assert str(folder) in home.service_log.read_text()
    folder.unlink()
    folder.mkdir()
    assert started(home, 1) == ["try1"]
    home.until(lambda: "has been running" in home.run("why", "d", status=None).stdout)
    release(home)
    expect_all_succeed(home, "d")


def test_a_task_that_waits_for_room_can_be_marked(home):
    home.env["TMPDIR"] = str(home.out / "missing")
    write_dag(home, "d", ONCE, 'step("t") >> step("after")')
    start(home, "d")
    home.until(lambda: "waits for room" in home.run("why", "d", status=None).stdout)
    home.run("tasks", "mark", "d", "t", run_id(home, "d"), "success")
    home.until(lambda: home.states("d")["after"] == "running")
    (home.out / "missing").mkdir()
    expect_all_succeed(home, "d")
    assert home.lines("started") == ["after"]


# No limit on processes binds root, so these make Python's own calls fail while $OUT/full exists.
REFUSALS = {
    "fork": "os.fork = refusing(os.fork, BlockingIOError(errno.EAGAIN, 'No room'))",
    "death": "os.register_at_fork(after_in_child=lambda: os.path.exists(FULL) and os._exit(1))",
    "command": "subprocess.Popen = refusing(subprocess.Popen, OSError(errno.ENOMEM, 'No room'))",
    "thread": "threading.Thread.start = refusing(threading.Thread.start, RuntimeError('No room'))",
}


@pytest.mark.parametrize("refused", REFUSALS)
def test_a_lack_of_room_in_python_spends_no_try(home, refused):
    (home.out / "sitecustomize.py").write_text(f"""
import errno, os, subprocess, threading
FULL = os.environ["OUT"] + "/full"
def refusing(call, error):
    def guarded(*args, **kwargs):
        if os.path.exists(FULL):
            raise error
        return call(*args, **kwargs)
    return guarded
{REFUSALS[refused]}
""")
    home.env["PYTHONPATH"] = str(home.out)
    home.write(
        "naps.py",
        """
        from airflow.triggers.base import BaseTrigger, TriggerEvent

        class Nap(BaseTrigger):
            def serialize(self):
                return "naps.Nap", {}

            async def run(self):
                yield TriggerEvent(1)
        """,
    )
    body = """
    from airflow.sdk import BaseOperator
    from naps import Nap

    class Defer(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Nap(), method_name="done")

        def done(self, context, event):
            pass

    Defer(task_id="defer") >> step("t", "try{{ ti.try_number }}", output_processor=str)
    """
    write_dag(home, "d", body=body)
    home.run("dags", "trigger", "d")
    (home.out / "full").touch()
    start(home)
    home.until(lambda: "will be tried again" in home.service_log.read_text())
    (home.out / "full").unlink()
    expect_all_succeed(home, "d")
    assert home.lines("started") == ["try1"]


def start_as_pid_1(home, *command):
    """Returns `unshare`, which exits as its child does, and that child's id."""
    container = home.spawn(*command, prefix=as_pid_1(), env={"AIRFLOW__API__PORT": str(home.reserve_port())})
    return container, home.until(lambda: children_of(container.pid))[0]


@pytest.mark.parametrize("command", ["standalone", "scheduler"])
def test_as_pid_1_sigterm_lets_tasks_clean_up_and_stores_their_tries(home, command):
    bash = f'BashOperator(task_id="bash", bash_command={TRAPPING!r})'
    write_dag(home, "d", ONCE, f'{REMOTE}\n    Remote(task_id="t", retries=1)\n    {bash}')
    home.run("variables", "set", "word", "asked the scheduler")
    container, init = start_as_pid_1(home, command)
    started(home, 2)
    os.kill(init, signal.SIGTERM)
    assert container.wait(timeout=30) == 0
    assert sorted(home.lines("events")) == ["asked the scheduler", "trapped"]
    assert home.states("d") == {"t": "scheduled", "bash": "failed"}
    assert sorted(home.lines("started")) == ["bash", "remote1"]


def test_as_pid_1_orphans_are_reaped(home):
    write_dag(home, "d", ONCE, 'step("t", then="kill -9 $PPID; sleep 600")')
    _, init = start_as_pid_1(home, "scheduler")
    started(home, 1)
    home.finished_runs("d")
    home.until(lambda: all(map(is_alive, children_of(init))))
