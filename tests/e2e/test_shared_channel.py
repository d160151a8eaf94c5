"""A task's processes, threads and signal handlers share one channel, and none may get another's answer."""

import textwrap

import pytest

HELPERS = """
import fcntl, multiprocessing, os, select, signal, threading, time
from airflow.sdk import DAG, Variable, task
from etesian.client import channel, engine

def right():
    return [Variable.get(key) for key in ("a", "b", "a")] == ["A", "B", "A"]

def die_after(last_act):
    if not (child := os.fork()):
        descriptor = engine._channel.fileno()
        fcntl.lockf(descriptor, fcntl.LOCK_EX)
        last_act(descriptor)
        os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(child, 0)

REQUEST = channel.encode({"op": "request", "method": "variable.get", "key": "other", "ticket": "of the dead"})
"""

INTERRUPTED = """
    def give_up(*_):
        raise TimeoutError
    signal.signal(signal.SIGALRM, give_up)
    for number in range(1, 60):
        try:
            signal.setitimer(signal.ITIMER_REAL, number / 20_000)
            while True:
                Variable.get("other")
        except TimeoutError:
            assert right()
"""
HANDLER_ASKS = """
    seen = []
    signal.signal(signal.SIGALRM, lambda *_: seen.append(Variable.get("other")))
    for number in range(1, 6):
        signal.setitimer(signal.ITIMER_REAL, number / 5_000)
        while len(seen) < number:
            assert right()
    assert set(seen) == {"OTHER"}
"""
STORIES = {
    "pool_ends": """
        for _ in range(5):
            with multiprocessing.get_context("fork").Pool(4) as pool:
                assert next(pool.imap_unordered(Variable.get, ["other"] * 200)) == "OTHER"
            assert right()
    """,
    "killed_as_it_wrote": "die_after(lambda end: os.write(end, REQUEST[:40]))",
    "killed_as_it_waited": "die_after(lambda end: os.write(end, REQUEST))",
    "killed_before_it_read": "die_after(lambda end: (os.write(end, REQUEST), select.select([end], [], [])))",
    "killed_as_it_read": "die_after(lambda end: (os.write(end, REQUEST), os.read(end, 5)))",
    "threads": """
        results = []
        threads = [threading.Thread(target=lambda: results.extend(right() for _ in range(20))) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        assert results == [True] * 80
    """,
    "interrupted": INTERRUPTED,
    "handler_asks": HANDLER_ASKS,
}


@pytest.fixture
def variables(home):
    for key in ("a", "b", "other"):
        home.run("variables", "set", key, key.upper())


@pytest.mark.usefixtures("variables")
def test_a_task_reads_the_right_variables_whatever_came_before(home):
    tasks = "".join(
        f"@task\ndef {name}():\n{textwrap.indent(textwrap.dedent(story), '    ')}\n    assert right()\n{name}()\n"
        for name, story in STORIES.items()
    )
    home.write("shared.py", f"{HELPERS}\nwith DAG('shared', schedule=None):\n{textwrap.indent(tasks, '    ')}")
    output = home.run("dags", "test", "shared", status=None).stdout
    assert home.states("shared") == dict.fromkeys(STORIES, "success"), output


@pytest.mark.usefixtures("variables")
def test_so_does_a_script_outside_any_job(home):
    home.run("python", "-c", HELPERS + "assert right()\n" + textwrap.dedent(INTERRUPTED + HANDLER_ASKS))


@pytest.mark.usefixtures("variables")
def test_a_thread_that_outlives_its_task_does_not_take_the_callback(home):
    body = """
        def keep_asking():
            while True:
                try:
                    Variable.get("other")
                except Exception:
                    pass

        def tell(context):
            with open(os.environ["OUT"] + "/told", "w") as file:
                print(right(), file=file)

        @task(on_success_callback=tell)
        def leave_thread():
            threading.Thread(target=keep_asking, daemon=True).start()

        with DAG("shared", schedule=None):
            leave_thread()
    """
    home.write("shared.py", HELPERS + textwrap.dedent(body))
    home.run("dags", "test", "shared")
    assert home.lines("told") == ["True"]
