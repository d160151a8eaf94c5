"""A team's own tests and scripts, which import their DAGs."""

import subprocess
import sys

import pytest

DAG_FILE = """
    import os
    from datetime import datetime
    from airflow.decorators import dag, task
    from airflow.models import Variable

    @dag(schedule=None)
    def billing(region="west"):
        @task
        def check(region, ds=None):
            with open(os.environ["OUT"] + "/checked", "a") as out:
                print(region, ds, Variable.get("currency", "none"), file=out)
            assert region != "nowhere"

        @task
        def load():
            pass

        check(region) >> load()

    made = billing()

    if __name__ == "__main__":
        run = made.test(datetime(2024, 3, 1), {"region": "east"}, variable_file_path="variables.json")
        print("the run ended as", run.state)
"""

SUITE = """
    from airflow.models import DagBag

    def test_files():
        bag = DagBag(include_examples=False)
        assert [path.rpartition("/")[2] for path in bag.import_errors] == ["broken.py"]
        assert bag.get_dag("billing").get_task("load").upstream_task_ids == {"check"}

    def test_a_failing_run():
        run = DagBag().get_dag("billing").test(run_conf={"region": "nowhere"})
        assert run.state == "failed"
        assert run.get_task_instance("load").state == "upstream_failed"
        dag = DagBag().get_dag("billing")
        assert dag.get_dagrun(run_id=run.run_id).conf == {"region": "nowhere"}
        assert dag.get_last_dagrun(include_externally_triggered=True).run_id == run.run_id
        assert (dag.get_last_dagrun(), dag.get_active_runs(), dag.get_is_paused()) == (None, [], True)
"""


@pytest.fixture
def team(home):
    home.write("billing.py", DAG_FILE)
    home.write("broken.py", "from airflow import DAG\n1 / 0")
    home.write("../tests/conftest.py", "import airflow")
    home.write("../tests/test_dags.py", SUITE)
    home.env |= {"ETESIAN_EXECUTABLE": str(home.cli), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    home.run("dags", "reserialize", status=None)
    return home


def install_another_airflow(home):
    home.write("../site/airflow/__init__.py", "IS_APACHE = True")
    home.env["PYTHONPATH"] = str(home.path / "site")


def plain_pytest(home, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "etesian.pytest_plugin", *arguments]
    return subprocess.run(command, env=home.env, cwd=home.path, capture_output=True, text=True, timeout=60).stdout


def test_a_suite_under_etesian_python(team):
    install_another_airflow(team)
    assert "2 passed" in team.run("python", "-m", "pytest", "tests").stdout


def test_the_plugin_supplies_airflow_where_there_is_none(team):
    assert "2 passed" in plain_pytest(team, "tests")


@pytest.mark.parametrize("asking", [["--etesian"], ["-o", "etesian=true"]])
def test_the_plugin_replaces_another_airflow_when_asked(team, asking):
    install_another_airflow(team)
    assert "1 passed" in plain_pytest(team, "tests", "-k", "files", *asking)


def test_the_plugin_leaves_other_suites_alone(team):
    install_another_airflow(team)
    team.write("../other/test_other.py", "import airflow\ndef test_it(): assert airflow.IS_APACHE")
    assert "1 passed" in plain_pytest(team, "other")


def test_a_file_that_tests_itself(team):
    team.write("../variables.json", '{"currency": "yen"}')
    assert "the run ended as success" in team.run("python", "dags/billing.py").stdout
    assert team.lines("checked") == ["east 2024-03-01 yen"]


def test_an_executor_cannot_run_a_dag_that_no_import_defines(home):
    script = "from airflow import DAG\nif __name__ == '__main__':\n    DAG('local').test(use_executor=True)"
    home.write("../script.py", script)
    assert "dag.test() made no run of 'local'" in home.run("python", "script.py", status=1).stderr
