"""Other people's DAG files, unchanged and never copied into the project. They run with no network."""

import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
ARTICLE_DAGS = REPOSITORY.parent / "shared/articles/dags"
AIRFLOW_EXAMPLE = REPOSITORY / "build/airflow-examples/airflow/providers/standard/example_dags/example_bash_operator.py"

needs_article_dags = pytest.mark.skipif(not ARTICLE_DAGS.is_dir(), reason="../shared is not there")
needs_airflow_example = pytest.mark.skipif(not AIRFLOW_EXAMPLE.exists(), reason="./dev test installs this file")


def run_offline(home, *args):
    """The lines that a successful command prints, in a network namespace that has only loopback."""
    script = 'PATH=$PATH:/sbin ip link set lo up && exec "$0" "$@"'
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, home.cli, *args]
    result = subprocess.run(command, env=home.env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    return (result.stdout + result.stderr).splitlines()


@needs_article_dags
@pytest.mark.parametrize(
    ("file", "dag_id"), [("plain_dag.py", "bad_dag_example"), ("builder_dag.py", "good_dag_example")]
)
def test_article_dag_prints_its_final_value(home, file, dag_id):
    shutil.copy(ARTICLE_DAGS / file, home.dags)
    assert any(line.endswith("final value is 110") for line in run_offline(home, "dags", "test", dag_id))


@needs_airflow_example
def test_one_task_of_airflows_bash_example(home):
    shutil.copy(AIRFLOW_EXAMPLE, home.dags)
    lines = run_offline(home, "tasks", "test", "example_bash_operator", "runme_0", "2021-06-20")
    # The command, which is logged too, goes on after the key.
    assert any(line.endswith("example_bash_operator__runme_0__20210620") for line in lines)


@needs_airflow_example
def test_the_whole_of_airflows_bash_example(home):
    shutil.copy(AIRFLOW_EXAMPLE, home.dags)
    run_offline(home, "dags", "test", "example_bash_operator", "2021-06-20")
    states = home.states("example_bash_operator")
    assert states.pop("this_will_skip") == states.pop("run_this_last") == "skipped"
    assert set(states.values()) == {"success"}
