"""Homes that releases have stored open whole, and their work goes on.

`ETESIAN_RECORD=NAME pytest tests/e2e/test_stored_homes.py -k record` stores a new one for each kind of database. Never
store an old one again.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import tarfile
from pathlib import Path

import pytest
from api_kit import Api
from postgres_kit import Postgres
from service_kit import expect_all_succeed

STORED = Path(__file__).parent / "stored_homes"
DUMP = "postgres.sql"
FAILED_RUN = "scheduled__2024-01-02T00:00:00+00:00"
BILL = f"dags/billing/dagRuns/{FAILED_RUN}/taskInstances"
COMMANDS = [
    "dags list-runs billing -o json",
    "dags list-runs release -o json",
    f"tasks states-for-dag-run billing {FAILED_RUN} -o json",
    "dags list-runs assemble -o json",
    "callbacks list -o json",
    "approvals list -o json",
    "backfill list -o json",
    "assets events -o json",
    "connections list -o json",
    "pools list -o json",
    "users list -o json",
    "variables export -",
]
PATHS = [
    f"{BILL}/post/tries",
    f"{BILL}/post/logs/1",
    f"{BILL}/customers/xcomEntries/return_value",
    f"dags/billing/dagRuns/{FAILED_RUN}",
    "dags/report/assets/queuedEvents",
    "assets/aliases",
]

pytestmark = pytest.mark.sqlite_only


@contextlib.contextmanager
def on_postgres(home):
    with contextlib.closing(Postgres()) as postgres:
        home.env["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = postgres.url
        yield postgres


def sign_in(home):
    return Api(home, "ana", "a stored password")


def contents(home):
    api = sign_in(home)
    (assembly,) = home.runs("assemble")
    return {
        **{words: json.loads(home.run(*words.split()).stdout) for words in COMMANDS},
        **{path: api.get(path) for path in PATHS},
        "what triggered a run": api.get(f"dags/assemble/dagRuns/{assembly['run_id']}/upstreamAssetEvents"),
        "favorites": [dag["dag_id"] for dag in api.get("dags", is_favorite=True)["dags"]],
    }


def as_far_as_known(found, known):
    """`found`, without the members that later releases have added."""
    if isinstance(found, dict) and isinstance(known, dict):
        return {name: as_far_as_known(value, known[name]) for name, value in found.items() if name in known}
    if isinstance(found, list) and isinstance(known, list) and len(found) == len(known):
        return list(map(as_far_as_known, found, known))
    return found


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("archive", sorted(STORED.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_stored_home_opens_whole_and_goes_on(cleanup, home, archive):
    shutil.unpack_archive(archive, home.path)
    if (home.path / DUMP).exists():
        cleanup.enter_context(on_postgres(home)).restore(home.path / DUMP)
    shutil.copytree(STORED / "dags", home.dags, dirs_exist_ok=True)
    home.start(env={"MENDED": "yes"})
    home.run("dags", "list")
    known = json.loads(archive.with_suffix("").with_suffix(".json").read_text(encoding="utf-8"))
    assert as_far_as_known(contents(home), known) == known

    expect_all_succeed(home, "overnight")
    assert home.lines("repaired") == ["歯車 2024-01-02T00:00:00+00:00"]
    home.run("approvals", "respond", "release", "waiting", "approve", "Approve")
    expect_all_succeed(home, "release")
    assert home.lines("shipped") == ["7 青"]
    home.run("dags", "resume", "billing", FAILED_RUN)
    home.until(lambda: [run["state"] for run in home.runs("billing")] == ["success"] * 4)


def test_an_upgrade_gives_codes_to_the_sentences_that_format_1_went_by(home):
    cases = [
        ("removed", "the DAG no longer has this task", "task_dropped"),
        ("removed", "the task is no longer mapped", "task_unmapped"),
        ("removed", "the task now has fewer instances", None),
        ("upstream_failed", "2 upstream tasks failed", "upstream"),
        ("upstream_failed", "no upstream task succeeded", None),
        ("skipped", "1 upstream task skipped", "upstream"),
        ("skipped", "1 setup skipped", "upstream"),
        ("skipped", "1 upstream task failed", None),
        ("skipped", "nothing to do, so skipped", None),
    ]
    shutil.unpack_archive(STORED / "format-1-sqlite.tar.xz", home.path)
    key = "dag_id, run_id, task_id, map_index"
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
        keys = database.execute(f"SELECT {key} FROM task_instance").fetchall()[: len(cases)]
        for (state, error, _), row in zip(cases, keys, strict=True):
            database.execute(
                f"UPDATE task_instance SET state = ?, error = ? WHERE ({key}) = (?, ?, ?, ?)", (state, error, *row)
            )
    home.run("pools", "list")
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database:
        query = f"SELECT state, error, ended_by FROM task_instance WHERE ({key}) = (?, ?, ?, ?)"
        assert [database.execute(query, row).fetchone() for row in keys] == cases


@pytest.mark.skipif("ETESIAN_RECORD" not in os.environ, reason="only to store a new home")
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_record(cleanup, home, database):
    postgres = cleanup.enter_context(on_postgres(home)) if database == "postgres" else None
    shutil.copytree(STORED / "dags", home.dags, dirs_exist_ok=True)
    home.run("pools", "set", "narrow", "1", "One at a time")
    home.run("variables", "set", "colour", "青")
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter22@db.example:5432/sales?sslmode=require")
    home.run("users", "create", "-u", "ana", "-r", "Op", "-p", "a stored password")
    home.start(env={"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"})
    home.finished_runs("billing", 3)
    home.run("backfill", "create", "--dag-id", "billing", "--from-date", "2023-12-31", "--to-date", "2023-12-31")
    home.run("dags", "trigger", "release", "-r", "waiting", "-c", '{"n": 7}')
    home.run("dags", "trigger", "overnight", "-r", "waiting")
    home.finished_runs("billing", 4)
    home.finished_runs("assemble")
    waiting = {"deliver": "success", "poll": "up_for_reschedule", "defer": "deferred"}
    home.until(lambda: home.states("overnight") == waiting)
    home.until(lambda: home.states("release")["approve"] == "deferred")
    home.until(lambda: home.rows("callbacks", "list", "--state", "failed"))

    api = sign_in(home)
    api.post("dags/billing/favorite")
    api.patch(f"dags/billing/dagRuns/{FAILED_RUN}", {"note": "経理に連絡済み"})

    name = f"{os.environ['ETESIAN_RECORD']}-{database}"
    (STORED / f"{name}.json").write_text(json.dumps(contents(home), ensure_ascii=False, indent=1) + "\n", "utf-8")
    assert home.stop() == 0
    if postgres:
        postgres.dump(home.path / DUMP)
    with tarfile.open(STORED / f"{name}.tar.xz", "x:xz") as archive:
        for path in [
            *home.path.glob(DUMP if postgres else "etesian.db*"),
            home.path / "etesian.key",
            home.path / "logs",
        ]:
            archive.add(path, path.name)
