"""`dag.test()` on DAGs that tests build, under mocks that also reach etesian's code in the same process."""

import textwrap

PREAMBLE = """
from datetime import datetime, timezone
from unittest import mock

import pytest
from airflow import DAG
from airflow.operators.python import PythonOperator

def make_dag(function):
    with DAG("mocked", schedule=None, start_date=datetime(2024, 1, 1)) as dag:
        PythonOperator(task_id="t", python_callable=function)
    return dag
"""


def passes(home, suite):
    home.write("../test_suite.py", PREAMBLE + textwrap.dedent(suite))
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert " passed" in home.run("python", "-m", "pytest", "-q", "test_suite.py", env=env, timeout=180).stdout


def test_a_mock_of_open_does_not_change_the_dialect(home):
    suite = """
        @pytest.mark.parametrize("data", ["text", b"bytes"])
        def test_it(data):
            seen = []
            dag = make_dag(lambda **context: seen.append((open("absent").read(), context["yesterday_ds"])))
            with mock.patch("builtins.open", mock.mock_open(read_data=data)):
                dag.test(datetime(2024, 1, 2, tzinfo=timezone.utc))
            assert seen == [(data, "2024-01-01")]
    """
    passes(home, suite)


def test_a_task_can_return_a_magic_mock(home):
    suite = """
        def test_it():
            run = make_dag(lambda: {"rows": mock.MagicMock().get_records()}).test()
            assert run.state == "success"
            assert run.get_task_instance("t").xcom_pull("t") == {"rows": ()}
            assert make_dag(lambda: mock.Mock()).test().state == "failed"
    """
    passes(home, suite)


def test_mocks_of_the_standard_library_do_not_stop_the_run(home):
    suite = """
        @pytest.mark.parametrize("name", ["json.loads", "json.dumps", "tempfile.mkdtemp", "shutil.rmtree"])
        def test_it(name):
            seen = []
            dag = make_dag(lambda: seen.append(1))
            with mock.patch(name) as mocked:
                run = dag.test()
            assert (run.state, seen) == ("success", [1])
            assert name.startswith("json") or not mocked.called
    """
    (scratch := home.path / "tmp").mkdir()
    home.env["TMPDIR"] = str(scratch)
    passes(home, suite)
    assert list(scratch.glob("etesian-test-*")) == []


def test_a_removed_argument_decides_the_dialect_of_a_dag_that_the_test_builds(home):
    suite = """
        @pytest.mark.parametrize(("argument", "day"), [("schedule_interval", 1), ("schedule", 2)])
        def test_it(argument, day):
            seen = []
            with DAG(argument, start_date=datetime(2024, 1, 1), **{argument: "@daily"}) as dag:
                PythonOperator(task_id="t", python_callable=lambda **known: seen.append(known["data_interval_start"]))
            dag.test(logical_date=datetime(2024, 2, 2, tzinfo=timezone.utc))
            assert seen == [datetime(2024, 2, day, tzinfo=timezone.utc)]
    """
    passes(home, suite)
