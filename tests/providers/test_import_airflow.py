"""`db import-airflow`, on databases that real Airflow makes."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import home as home
from postgres_kit import Postgres
from test_shared_home import SIGNLESS, TABLES, airflow_run, codes

BUILD = Path(__file__).resolve().parents[2] / "build"
AIRFLOWS = {
    "2.11": os.environ.get("AIRFLOW_2", BUILD / "airflow-2-whole"),
    "3.3": os.environ.get("AIRFLOW_3", BUILD / "providers"),
}
FERNET_KEY = "dGhpcyBrZXkgaXMgb25seSBmb3IgdGhlIHRlc3RzISE="

DAGS = """
    import os
    from datetime import datetime

    from airflow import DAG
    from airflow.decorators import task
    from airflow.operators.empty import EmptyOperator

    try:
        from airflow.sdk import Asset as Dataset
    except ImportError:
        from airflow.datasets import Dataset

    LAST_DAY = datetime(2024, 1, int(os.environ.get("DAYS", 2)))
    with DAG("daily", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=LAST_DAY, catchup=True):
        EmptyOperator(task_id="load", depends_on_past=True)

    with DAG("refilled", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3),
             catchup=True, is_paused_upon_creation=True):
        EmptyOperator(task_id="load")

    with DAG("consumer", schedule=[Dataset("s3://a/a"), Dataset("s3://a/b")], start_date=datetime(2024, 1, 1)):
        EmptyOperator(task_id="read")

    with DAG("values", schedule=None, start_date=datetime(2024, 1, 1), is_paused_upon_creation=True):
        @task(outlets=[Dataset("s3://a/a")])
        def items(asset_state_store=None):
            if asset_state_store:
                asset_state_store.set("mark", {"row": 7})
            return ["日本語", 2**40, {"share": 0.1}]

        @task
        def each(item):
            return item

        @task(inlets=[Dataset("s3://a/a")])
        def show(results, dag_run=None, task_state_store=None, asset_state_store=None):
            if task_state_store:
                state = task_state_store.get("job"), asset_state_store.get("mark"), dag_run.triggering_user_name
                with open(os.environ["OUT"] + "/state", "a") as file:
                    print(*state, file=file)
                task_state_store.set("job", "j1")
            with open(os.environ["OUT"] + "/shown", "a") as file:
                print(ascii([list(results), dag_run.conf]), file=file)

        show(each.expand(item=items()))
"""

# In one process, since Airflow takes seconds to start.
IN_AIRFLOW = """
import json, sys, types
from cryptography import fernet

# Airflow sets an attribute on this object, which newer releases of cryptography don't allow.
def settable(keys, real=fernet.MultiFernet):
    return types.SimpleNamespace(encrypt=real(keys).encrypt, decrypt=real(keys).decrypt)

fernet.MultiFernet = settable
from airflow.cli.cli_parser import get_parser

for words in json.loads(sys.argv[1]):
    arguments = get_parser().parse_args(words)
    arguments.func(arguments)

from airflow.models import DagRun
from airflow.utils.session import create_session

with create_session() as session:
    runs = DagRun.find(dag_id="daily", session=session)
    assert [run.state for run in runs] == ["success"] * 2, runs
    runs[1].get_task_instance("load", session=session).state = runs[1].state = "failed"

    date = runs[1].logical_date
    named = {"execution_date": date} if hasattr(DagRun, "execution_date") else {"logical_date": date, "run_after": date}
    session.add(DagRun("refilled", "abandoned", run_type="backfill", state="running", **named))
"""
COMMANDS = [
    ["db", "migrate"],
    ["variables", "set", "colour", "teal"],
    ["connections", "add", "db", "--conn-uri", "postgres://me:s3cret@host:5433/db?sslmode=require"],
    ["pools", "set", "narrow", "3", "The team's"],
    ["dags", "reserialize"],
    ["scheduler", "--num-runs", "10", "--skip-serve-logs"],
    ["dags", "test", "values", "2024-03-05", "--conf", '{"region": "東京"}'],
]


@pytest.fixture
def airflow_url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/airflow.db"
        return
    with contextlib.closing(Postgres("fsync = off")) as server:
        yield server.url.replace(":", "+psycopg2:", 1)


@pytest.mark.parametrize(
    ("version", "airflow_url"), [("2.11", "sqlite"), ("3.3", "postgres")], indirect=["airflow_url"]
)
def test_work_carries_on_where_airflow_stopped(home, tmp_path, version, airflow_url):
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "false"
    home.write("dags.py", DAGS)
    theirs = {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(home.dags),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__FERNET_KEY": FERNET_KEY,
        "AIRFLOW__CORE__PARALLELISM": "1",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": airflow_url,
        "AIRFLOW__SCHEDULER__STANDALONE_DAG_PROCESSOR": "true",
        "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.05",
    }
    command = [Path(AIRFLOWS[version], "bin/python"), "-c", IN_AIRFLOW, json.dumps(COMMANDS)]
    made = subprocess.run(command, env=home.env | theirs, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout[-3000:] + made.stderr[-3000:]

    home.env["DAYS"] = "3"
    home.run("dags", "test", "daily", "2024-01-01")
    assert "cannot be decrypted" in home.run("db", "import-airflow", airflow_url, status=1).stderr
    assert [pool["pool"] for pool in home.rows("pools", "list")] == ["default_pool"]
    summary = home.run("db", "import-airflow", airflow_url, "--fernet-key", FERNET_KEY).stdout
    assert all(part in summary for part in ("Imported 4 runs", "backfill unpause 1", "send them again: consumer"))
    assert "Kept 4 runs" in home.run("db", "import-airflow", airflow_url, "--fernet-key", FERNET_KEY).stdout

    assert {dag["dialect"] for dag in home.rows("dags", "list", "--columns", "dialect")} == {version[0]}
    assert home.run("variables", "get", "colour").stdout == "teal\n"
    [connection] = home.rows("connections", "get", "db")
    assert (connection["password"], connection["extra_dejson"]) == ("s3cret", {"sslmode": "require"})
    assert home.rows("pools", "get", "narrow")[0]["slots"] == "3"
    assert {dag["dag_id"]: dag["is_paused"] for dag in home.rows("dags", "list")} == {
        "daily": "False",
        "refilled": "True",
        "consumer": "False",
        "values": "True",
    }

    def states(dag_id):
        return [run["state"] for run in home.runs(dag_id) if not run["run_id"].startswith("manual")]

    home.start()
    home.run("dags", "unpause", "refilled")
    home.until(lambda: states("refilled") == ["queued", "success"])
    home.until(lambda: states("daily") == ["success", "failed", "running"])
    assert "(depends_on_past) for 'load' of 2024-01-02" in home.run("why", "daily").stdout
    home.run("dags", "resume", "daily", "2024-01-02")
    home.until(lambda: states("daily") == ["success"] * 3)

    home.run("dags", "unpause", "values")
    home.run("tasks", "clear", "values", "-t", "show", "-y")
    home.until(lambda: len(home.lines("shown")) == 2)
    in_airflow, in_etesian = home.lines("shown")
    assert in_etesian == in_airflow
    assert home.lines("state")[-1] == ("None None None" if version == "2.11" else "j1 {'row': 7} dag_test")


def test_the_tables_beside_ours_are_imported_with_no_url(home):
    home.write("job.py", SIGNLESS)
    home.env["AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA"] = "theirs"
    with contextlib.closing(Postgres("fsync = off")) as server:
        home.use_postgres(server.url)
        server.query(f"CREATE SCHEMA theirs; SET search_path = theirs; {TABLES} {airflow_run(1)}")
        assert codes(home) == ["unimported-history"]
        home.run("db", "import-airflow")
        assert codes(home) == []
        assert home.rows("dags", "next-execution", "job")[0]["logical_date"].startswith("2024-01-02")
