"""In a home that is Airflow's too, none of its files change, and none of its work is done again."""

import contextlib
import sqlite3

import pytest
from api_kit import Api
from postgres_kit import Postgres
from service_kit import daily, days, expect_all_succeed, write_dag

# As much of Airflow 2's tables as an import reads. tests/providers has real ones.
TABLES = """
    CREATE TABLE slot_pool (pool TEXT);
    CREATE TABLE variable (val TEXT);
    CREATE TABLE connection (conn_id TEXT);
    CREATE TABLE task_map (dag_id TEXT, run_id TEXT);
    CREATE TABLE task_instance (dag_id TEXT, run_id TEXT);
    CREATE TABLE xcom (dag_id TEXT, run_id TEXT);
    CREATE TABLE dataset_dag_run_queue (target_dag_id TEXT);
    CREATE TABLE dag (dag_id TEXT, is_paused BOOLEAN, schedule_interval TEXT);
    INSERT INTO dag VALUES ('job', FALSE, '@daily');
    CREATE TABLE dag_run (
      id INTEGER PRIMARY KEY, dag_id TEXT, run_id TEXT, run_type TEXT, state TEXT, execution_date TEXT,
      data_interval_start TEXT, data_interval_end TEXT, start_date TEXT, end_date TEXT, queued_at TEXT, conf TEXT);
"""
SIGNLESS = """
    from datetime import datetime
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    with DAG("job", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3)):
        BashOperator(task_id="t", bash_command="echo {{ ds }}..{{ data_interval_end | ds }} >> $OUT/periods")
"""


def airflow_run(day):
    start, end = (f"'2024-01-0{each} 00:00:00'" for each in (day, day + 1))
    return (
        f"INSERT INTO dag_run VALUES ({day}, 'job', 'day_{day}', 'scheduled', 'success', {start}, {start}, {end},"
        f" {end}, {end}, {end}, NULL);"
    )


def files(home, *patterns):
    paths = (path for pattern in patterns for path in home.path.glob(pattern))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def codes(home):
    return [row["code"] for row in home.rows("check")]


@pytest.mark.parametrize("journal", ["DELETE", "WAL", "WAL, and open"])
def test_a_dag_with_history_in_airflow_waits_for_the_import(home, journal):
    theirs = sqlite3.connect(home.path / "airflow.db")
    theirs.executescript(f"PRAGMA journal_mode = {journal.split(',')[0]}; {TABLES} {airflow_run(1)}")
    if "open" not in journal:
        theirs.close()
    (home.path / "airflow.cfg").write_text("[core]\ndags_are_paused_at_creation = False\n")
    home.write("job.py", SIGNLESS)
    write_dag(home, "new", daily(1))
    before = files(home, "airflow.*")

    home.start()
    expect_all_succeed(home, "new")
    words = ("db", "import-airflow", f"sqlite:///{home.path}/airflow.db")
    told = [
        home.run("why", "job", status=None).stdout,
        home.run("check").stdout,
        home.run("dags", "backfill", "job", "-s", "2024-01-01", "-e", "2024-01-01", status=1).stderr,
        home.service_log.read_text(),
    ]
    assert [text for text in told if f"etesian {' '.join(words)}" not in text] == []
    assert home.runs("job") == []

    home.stop()
    assert "Pinned dialect 2 for 1 DAG" in home.run(*words).stdout
    assert codes(home) == []
    home.start()
    assert days(home.finished_runs("job", 3)) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert sorted(home.lines("periods")) == ["2024-01-02..2024-01-03", "2024-01-03..2024-01-04"]
    assert files(home, "airflow.*") == before
    theirs.close()


def test_a_run_that_airflow_makes_later_holds_the_dag_again(home):
    home.env["AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL"] = "1"
    home.write("job.py", SIGNLESS)
    with contextlib.closing(sqlite3.connect(home.path / "airflow.db")) as theirs:
        theirs.executescript(TABLES + airflow_run(1))
        home.run("db", "import-airflow", f"sqlite:///{home.path}/airflow.db")
        home.run("dags", "pause", "job")
        home.start()
        assert "is paused" in home.run("why", "job", status=None).stdout
        theirs.executescript(airflow_run(2))
    home.until(lambda: "not imported" in home.run("why", "job", status=None).stdout)


def test_dags_can_be_imported_one_at_a_time(home):
    for dag_id in ("job", "other", "new"):
        home.write(f"{dag_id}.py", SIGNLESS.replace('"job"', repr(dag_id)))
    other = "INSERT INTO dag VALUES ('other', FALSE, '@daily');" + airflow_run(2).replace("'job'", "'other'")
    with contextlib.closing(sqlite3.connect(home.path / "airflow.db")) as theirs:
        theirs.executescript(TABLES + airflow_run(1) + other)
    words = ("db", "import-airflow", f"sqlite:///{home.path}/airflow.db", "--dag-id")
    assert "has no DAG 'new'" in home.run(*words, "job,new", status=1).stderr
    assert "Imported 1 run" in home.run(*words, "job").stdout
    assert {row["dag_id"]: row["code"] for row in home.rows("check")} == {
        "new": "ambiguous-dialect",
        "other": "unimported-history",
    }


def make_airflow(file, script=""):
    with contextlib.closing(sqlite3.connect(file)) as theirs:
        theirs.executescript(TABLES + airflow_run(1) + script)
    return "db", "import-airflow", f"sqlite:///{file}"


def change_airflow(file, script):
    with contextlib.closing(sqlite3.connect(file)) as theirs:
        theirs.executescript(script)


def is_paused(home):
    return home.rows("dags", "list")[0]["is_paused"] == "True"


DEFINITIONS = """
    DROP TABLE slot_pool; DROP TABLE variable;
    CREATE TABLE slot_pool AS SELECT 'api' AS pool, 4 AS slots, NULL AS description;
    CREATE TABLE variable AS SELECT 'mark' AS key, '1' AS val, 0 AS is_encrypted, NULL AS description;
"""


def test_another_import_undoes_nothing_and_names_what_differs(home):
    home.write("job.py", SIGNLESS)
    file = home.out / "airflow.db"
    words = make_airflow(file, DEFINITIONS + "UPDATE dag SET is_paused = TRUE;")
    home.run(*words)
    assert is_paused(home)
    assert "differ" not in home.run(*words).stdout
    home.run("dags", "unpause", "job")
    home.run("pools", "set", "api", "1", "")
    change_airflow(file, "UPDATE variable SET val = '2'")

    assert "import again: pool 'api', Variable 'mark'" in home.run(*words).stdout
    assert not is_paused(home)
    assert home.rows("pools", "get", "api")[0]["slots"] == "1"


@pytest.mark.parametrize("choice", [(), ("--dag-id", "job")])
def test_a_dag_that_needs_an_imported_variable_gets_its_history(home, choice):
    home.write("job.py", f"\n    from airflow.models import Variable\n    Variable.get('mark'){SIGNLESS}")
    said = home.run(*make_airflow(home.out / "airflow.db", DEFINITIONS), *choice).stdout
    assert "Left out" not in said and "Kept" not in said
    assert days(home.runs("job")) == ["2024-01-01"]
    assert home.rows("dags", "next-execution", "job")[0]["logical_date"].startswith("2024-01-02")


def test_a_chosen_dag_that_the_folder_lacks_is_an_error(home):
    assert "'job'" in home.run(*make_airflow(home.out / "airflow.db"), "--dag-id", "job", status=1).stderr


@pytest.mark.parametrize("is_copied", [False, True])
def test_an_import_pauses_a_dag_whose_dates_depend_on_a_setting_of_airflows(home, is_copied):
    home.write("job.py", SIGNLESS)
    if is_copied:
        home.env["AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS"] = "false"
    words = make_airflow(home.out / "airflow.db", "UPDATE dag_run SET data_interval_end = data_interval_start;")
    assert ("create_cron_data_intervals" in home.run(*words).stdout, is_paused(home)) == (not is_copied,) * 2


@pytest.mark.sqlite_only
@pytest.mark.parametrize("kind", ["sqlite", "mysql"])
def test_overriding_airflows_database_does_not_hide_its_history(home, kind):
    home.write("job.py", SIGNLESS)
    words = make_airflow(home.out / "meta.db")
    url = words[-1] if kind == "sqlite" else "mysql://airflow:hunter2@127.0.0.1/airflow"
    (home.path / "airflow.cfg").write_text(f"[database]\nsql_alchemy_conn = {url}\n")
    (home.path / "logs/scheduler").mkdir(parents=True)
    home.env["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = ""
    assert codes(home) == ["unimported-history"]
    assert "hunter2" not in home.run("check").stdout
    home.run(*words)
    assert codes(home) == []


def test_a_database_of_airflows_that_cannot_be_read_holds_every_schedule(home):
    (home.path / "airflow.db").write_bytes(b"SQLite format 3\0" + b"damaged" * 100)
    write_dag(home, "job", daily(1))
    write_dag(home, "manual")
    assert [(row["dag_id"], "cannot be read" in row["message"]) for row in home.rows("check")] == [("job", True)]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("found_by", ["default", "search_path", "sql_alchemy_schema"])
def test_airflows_tables_may_be_in_our_postgres_database(home, found_by):
    home.write("job.py", SIGNLESS)
    with contextlib.closing(Postgres("fsync = off")) as server:
        home.use_postgres(server.url)
        schema = "public" if found_by == "default" else "theirs"
        server.query(f"CREATE SCHEMA theirs; SET search_path = {schema}; {TABLES} {airflow_run(1)}")
        if found_by == "search_path":
            server.query("ALTER ROLE etesian SET search_path = theirs")
        if found_by == "sql_alchemy_schema":
            home.env["AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA"] = schema
        assert codes(home) == ["unimported-history"]
        assert "`etesian db import-airflow`" in home.run("why", "job", status=None).stdout


@pytest.mark.parametrize("trace", ["airflow.db", "logs/dag_processor"])
def test_airflows_logs_and_password_stay_as_they_are(home, trace):
    write_dag(home, "job", body='step("work", then="echo said $WORD")')
    home.run("dags", "test", "job", "2024-01-01", env={"WORD": "early"})

    for run_id in ("manual__2024-03-05T00:00:00+00:00", "same"):
        folder = home.path / f"logs/dag_id=job/run_id={run_id}/task_id=work"
        folder.mkdir(parents=True)
        (folder / "attempt=1.log").write_text("Airflow's")
    (home.path / "standalone_admin_password.txt").write_text("Airflow's")
    (home.path / trace).touch()
    theirs = ("standalone_*", "logs/dag_id=*/*/*/*")
    before = files(home, *theirs)

    for _ in range(2):
        home.run("dags", "test", "job", "2024-03-05", env={"AIRFLOW__ETESIAN__DIALECT": "2"})
    home.start(env={"WORD": "late"})
    home.run("dags", "trigger", "job", "--run-id", "same")
    home.finished_runs("job", 3)
    assert files(home, *theirs) == before

    password_file = home.path / "etesian_admin_password.txt"
    assert str(password_file) in home.service_log.read_text()
    log = Api(home, password=password_file.read_text()).get("etesian/dags/job/dagRuns/same/taskInstances/work/logs/1")
    assert "said late" in log["text"]
    assert "Airflow's" not in log["text"]
    # What we wrote before Airflow came is still found, as is what we wrote beside it once it has gone.
    assert "said early" in home.run("tasks", "logs", "job", "work", "2024-01-01").stdout
    (home.path / trace).unlink()
    assert "said late" in home.run("tasks", "logs", "job", "work", "same").stdout
