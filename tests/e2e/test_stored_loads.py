"""When a stored load stays in use, and when it must not."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from cpp_kit import QUICK
from service_kit import expect_all_succeed, release, start, started, write_dag

# Only a load hangs: a try's import is told which DAG it is for.
HANGS_ON_REQUEST = """
    if "_AIRFLOW_PARSING_CONTEXT_DAG_ID" not in os.environ and os.system("test -e $OUT/slow") == 0:
        time.sleep(600)
    step("first", hold=True) >> step("second", label="try{{ ti.try_number }}")
"""


def test_a_slow_periodic_import_of_an_unchanged_file_fails_no_task(home):
    write_dag(home, "job", 'schedule="@once"', HANGS_ON_REQUEST)
    home.env["AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL"] = "1"
    start(home, "job", dagbag_import_timeout=4)
    started(home, 1)
    (home.out / "slow").touch()
    home.until(lambda: "timed out" in home.run("dags", "list-import-errors", status=None).stdout)
    release(home)
    expect_all_succeed(home, "job")
    assert home.lines("started") == ["first", "try1"]

    # After an edit, what was loaded says nothing about the file.
    write_dag(home, "job", "schedule=None", HANGS_ON_REQUEST)
    home.until(lambda: not home.rows("dags", "list"), timeout=60)


@pytest.mark.sqlite_only
def test_a_load_that_another_release_stored_is_not_trusted(home):
    def volatility(statement="SELECT volatility FROM dag_file"):
        with closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
            return database.execute(statement).fetchall()

    installed, home.cli = home.cli, shutil.copy(home.cli, home.out / "older")
    home.env["AIRFLOW__ETESIAN__PYTHON"] = sys.executable
    write_dag(home, "job", body='os.umask(0o077); step("work")')
    home.run("dags", "list")
    volatility("UPDATE dag_file SET volatility = '[]'")
    home.run("dags", "list")
    assert volatility() == [("[]",)]
    home.cli = installed
    home.run("dags", "list")
    assert "os.umask" in volatility()[0][0]


def test_a_name_that_becomes_a_folder_is_a_change(home):
    (home.out / "teams").mkdir()
    (home.out / "teams/sales").touch()
    body = "step('work')\nfor team in next(os.walk(os.environ['OUT'] + '/teams'))[1]: step(team)"
    write_dag(home, "job", body=body)
    assert home.run("tasks", "list", "job").stdout.split() == ["work"]
    (home.out / "teams/sales").unlink()
    (home.out / "teams/sales").mkdir()
    assert home.run("tasks", "list", "job").stdout.split() == ["sales", "work"]


def test_a_cpp_dag_follows_what_it_reads_unseen(home):
    source = """
        #include <cstdlib>
        #include <etesian/etesian.hpp>
        #include <fstream>
        etesian::Dag greet() {
          std::string word;
          std::ifstream(std::getenv("OUT") + std::string("/word")) >> word;
          etesian::Dag dag("greet");
          dag.add(etesian::bash(word, "echo " + word + " >> $OUT/said"));
          return dag;
        }
        ETESIAN_DAGS(greet);
    """
    home.env |= QUICK | {"AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "1"}
    home.write("greet.cpp", source)
    for word in ("one", "two"):
        (home.out / "word").write_text(word)
        home.run("dags", "test", "greet", timeout=180)
    assert home.lines("said") == ["one", "two"]
    home.start()
    (home.out / "word").write_text("three")
    home.until(lambda: home.run("tasks", "list", "greet").stdout.split() == ["three"])


def test_a_bash_task_on_a_worker_sees_the_worker_s_environment(home, cluster):
    write_dag(home, "imports", 'schedule="@once"', 'step("work", label="imported-" + os.environ["STAGE"])')
    write_dag(home, "renders", 'schedule="@once"', 'step("work", label="rendered-{{ var.value.stage }}")')
    home.env |= {"STAGE": "scheduler", "AIRFLOW_VAR_STAGE": "scheduler"}
    cluster.use_celery()
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")
    cluster.worker("worker", "-c", "2", env={"STAGE": "worker", "AIRFLOW_VAR_STAGE": "worker"})
    assert sorted(started(home, 2)) == ["imported-worker", "rendered-worker"]
