"""`dag.test()` runs tasks in the process that calls it. Each suite below runs under `etesian python -m pytest`."""

import subprocess
import sys
import textwrap

import pytest

PREAMBLE = """
import asyncio, logging, os, signal, subprocess, sys, time
from datetime import datetime, timedelta
from unittest import mock

import pytest
from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator, DagRun, Param, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.triggers.base import BaseTrigger, TriggerEvent

def fetch():
    return "real"

def states(run):
    return {ti.task_id: ti.state for ti in run.get_task_instances()}
"""


def passes(home, suite, dialect=3):
    home.write("../test_suite.py", PREAMBLE + textwrap.dedent(suite))
    env = {"AIRFLOW__ETESIAN__DIALECT": str(dialect), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = home.run("python", "-m", "pytest", "-q", "test_suite.py", env=env, timeout=180).stdout
    assert " passed" in printed


@pytest.mark.parametrize("dialect", [2, 3])
def test_the_logical_date_may_be_none_and_is_apart_from_run_after(home, dialect):
    suite = f"""
        def test_it():
            seen = []
            with DAG("dated", schedule=None) as dag:
                PythonOperator(task_id="t", python_callable=lambda **context: seen.append(context.get("ds")))
            day, later = map(datetime.fromisoformat, ("2024-03-05T00:00+00:00", "2099-01-01T00:00+00:00"))
            run = dag.test(logical_date=day, run_after=later)
            assert (run.state, run.logical_date, run.run_after, seen) == ("success", day, later, ["2024-03-05"])
            assert dag.test(run_after=day).logical_date > day
            for _ in range(2):
                run = dag.test(logical_date=None, run_after=day)
                assert (run.state, run.run_after) == ("success", day)
                assert (run.logical_date is None) == (seen[-1] is None) == {dialect == 3}
            # A test replaces only an earlier one with the same date, or like it with none.
            assert len(DagRun.find(dag_id="dated")) == {3 if dialect == 3 else 4}
    """
    passes(home, suite, dialect)


def test_mocks_reach_the_tasks_of_a_dag_that_the_test_builds(home):
    suite = """
        def test_it(caplog, capsys):
            seen, on_success, on_end = [], mock.Mock(), mock.Mock()
            with DAG("built", schedule=None, params={"n": Param(1, type="integer")}, on_success_callback=on_end) as dag:
                @task(on_success_callback=on_success)
                def extract():
                    logging.getLogger("mine").info("logged here")
                    print("printed here")
                    return fetch()

                @task
                def load(item, params=None):
                    seen.append((item, params["n"], os.getpid()))

                load.expand(item=extract())
                BashOperator(task_id="bash", bash_command="exit 1")
                PythonOperator(task_id="mock", python_callable=(function := mock.Mock(return_value=5)))
            before = dict(os.environ), signal.getsignal(signal.SIGTERM), list(logging.root.handlers)
            with (
                mock.patch(f"{__name__}.fetch", return_value=["a", "b"]) as fetched,
                mock.patch("subprocess.Popen", side_effect=AssertionError),
                mock.patch.object(BashOperator, "execute", return_value=None) as bash,
            ):
                run = dag.test(run_conf={"n": 2})
            assert (run.state, run.dag, run.get_task_instance("mock").xcom_pull("mock")) == ("success", dag, 5)
            assert sorted(seen) == [("a", 2, os.getpid()), ("b", 2, os.getpid())]
            assert [each.call_count for each in (fetched, bash, function, on_success, on_end)] == [1] * 5
            assert "logged here" in caplog.messages
            printed = capsys.readouterr().out
            assert "logged here" in printed and "printed here" in printed
            assert before == (dict(os.environ), signal.getsignal(signal.SIGTERM), logging.root.handlers)
            with pytest.raises(Exception, match="refuse the conf"):
                dag.test(run_conf={"n": "two"})
    """
    passes(home, suite)


@pytest.mark.parametrize("dialect", [2, 3])
def test_what_a_task_raises(home, dialect):
    """Recorded from Airflow 2.11.2 and 3.3.2, except that the latter does not let KeyboardInterrupt out."""
    suite = """
        from airflow.exceptions import AirflowTaskTimeout

        class Outcome(BaseException):
            pass

        @pytest.mark.parametrize("kind", [ValueError, SystemExit, Outcome, AirflowTaskTimeout, KeyboardInterrupt])
        def test_it(kind):
            def work():
                if kind is AirflowTaskTimeout:
                    time.sleep(60)
                raise kind(3)

            seen = []
            limit = timedelta(seconds=0.1) if kind is AirflowTaskTimeout else None
            with DAG("raises", schedule=None) as dag:
                first = PythonOperator(task_id="a", python_callable=work, execution_timeout=limit)
                first.on_failure_callback = lambda context: seen.append(type(context["exception"]))
                first >> PythonOperator(task_id="b", python_callable=print)
            if kind is KeyboardInterrupt or (dag.dialect == 2 and kind in (Outcome, AirflowTaskTimeout)):
                with pytest.raises(kind):
                    dag.test()
            else:
                assert states(dag.test()) == {"a": "failed", "b": "upstream_failed"}
            assert seen == [kind]
            assert DagRun.find(dag_id="raises")[-1].state == "failed"
    """
    passes(home, suite, dialect)


def test_the_engine_retries_branches_and_reschedules(home):
    suite = """
        from airflow.sensors.filesystem import FileSensor

        def test_it():
            flaky = mock.Mock(side_effect=[OSError, "taken"])
            with DAG("flow", schedule=None, default_args={"retries": 1, "retry_delay": timedelta(0)}) as dag:
                branch = task.branch(task_id="branch")(lambda: flaky())()
                branch >> FileSensor(task_id="taken", filepath="/none", mode="reschedule", poke_interval=0)
                branch >> BashOperator(task_id="passed", bash_command="exit 1")
                BashOperator(task_id="marked", bash_command="exit 1")
            with mock.patch.object(FileSensor, "poke", side_effect=[False, True]) as poke:
                run = dag.test(mark_success_pattern="mark.*")
            assert states(run) == {"branch": "success", "taken": "success", "passed": "skipped", "marked": "success"}
            assert (flaky.call_count, poke.call_count) == (2, 2)
    """
    passes(home, suite)


def test_triggers_see_mocks_let_other_tasks_run_and_time_out(home):
    suite = """
        def test_it():
            ready, events = [], []

            class Waits(BaseTrigger):
                def __init__(self, count):
                    self.count = count

                def serialize(self):
                    return "nowhere.Waits", {"count": self.count}

                async def run(self):
                    while len(ready) < self.count:
                        await asyncio.sleep(0.01)
                    yield TriggerEvent([fetch(), await asyncio.to_thread(Variable.get, "absent", "none")])

            class Defers(BaseOperator):
                def execute(self, context):
                    count, limit = (2, None) if self.task_id == "fires" else (3, timedelta(seconds=1))
                    self.defer(trigger=Waits(count), method_name="resume", timeout=limit)

                def resume(self, context, event):
                    events.append(event)

            with DAG("defers", schedule=None) as dag:
                Defers(task_id="fires")
                first, second = (PythonOperator(task_id=name, python_callable=lambda: ready.append(1)) for name in "ab")
                Defers(task_id="late") >> first >> second
                first.trigger_rule = "all_done"
            with mock.patch(f"{__name__}.fetch", return_value="mock"):
                assert states(dag.test()) == {"fires": "success", "late": "failed", "a": "success", "b": "success"}
            assert events == [["mock", "none"]]
    """
    passes(home, suite)


def test_a_task_can_have_the_engine_ask_about_its_own_dag(home):
    suite = """
        from airflow.operators.trigger_dagrun import TriggerDagRunOperator

        def test_it(caplog):
            with DAG("again", schedule=None, params={"n": Param(1, type="integer")}) as dag:
                TriggerDagRunOperator(task_id="again", trigger_dag_id="again", conf={"n": "two"})
            assert states(dag.test()) == {"again": "failed"}
            assert "'two'" in caplog.text and "timed out" not in caplog.text
    """
    passes(home, suite)


SCRIPT = """
    import logging
    from airflow.sdk import DAG, Variable, task

    with DAG("script", schedule=None) as dag:
        @task
        def work():
            answer = 6 * 7
            logging.getLogger("mine").info("the key is %s", Variable.get("api_key"))
            breakpoint()

        work()
    print("ended as", dag.test().state)
"""


def test_a_breakpoint_stops_in_the_task_and_logs_are_masked(home):
    home.write("../script.py", SCRIPT)
    home.run("variables", "set", "api_key", "hunter2secret")
    printed = home.run("python", "script.py", input="p answer\ncontinue\n").stdout
    assert "(Pdb) " in printed
    assert "42\n" in printed
    assert "ended as success" in printed
    assert "the key is ***" in printed
    assert ["the key is ***" in log.read_text() for log in home.path.glob("logs/**/*.log")] == [True]


def test_under_plain_pytest_a_tasks_airflow_command_is_etesian(home):
    suite = """
        def test_it():
            with DAG("command", schedule=None) as dag:
                BashOperator(task_id="set", bash_command="airflow variables set a b")
            assert dag.test().state == "success"
            assert "ETESIAN_BIN" not in os.environ
    """
    home.write("../test_suite.py", PREAMBLE + textwrap.dedent(suite))
    env = home.env | {"ETESIAN_EXECUTABLE": str(home.cli), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "etesian.pytest_plugin", "--etesian", "test_suite.py"]
    subprocess.run(command, env=env, cwd=home.path, check=True, timeout=60)
    assert home.run("variables", "get", "a").stdout == "b\n"
