"""A session on a made-up history: it fetches only what a statement needs, and answers as if it had fetched all."""

import itertools
import random
import sqlite3

import pytest
import sqlalchemy as sa

from etesian.authoring.errors import Unsupported
from etesian.client import engine
from etesian.orm import driver, fetching
from etesian.orm.session import new_session
from etesian.runtime.dag_run import DagRun
from etesian.runtime.task_instance import TaskInstance

STATES = ("success", "failed", "running")


class History:
    """Answers `view.read` in one page, with every filter applied, and counts the rows that it gives."""

    def __init__(self):
        chance = random.Random(1)
        runs = [
            {"dag_id": dag_id, "run_id": f"r{day}", "logical_date": f"2024-01-0{day}T06:00:00+00:00"}
            for dag_id, day in itertools.product("abc", (1, 2, 3, 4))
        ]
        self.views = {
            "dag_run": [
                {**run, "id": at + 1, "run_type": "manual", "conf": "{}", "state": chance.choice(STATES)}
                for at, run in enumerate(runs)
            ],
            "task_instance": [
                {**run, "task_id": task_id, "map_index": -1, "try_number": 1, "state": chance.choice(STATES)}
                for run, task_id in itertools.product(runs[:-2], "xy")
            ],
        }
        self.given = 0

    def answer(self, method, view, after, with_values, one_of=(), between=(), **place):
        wanted = {**dict(one_of), **{column: [value] for column, value in place.items()}}
        rows = [
            dict(row)
            for row in self.views[view]
            if all(row[column] in values for column, values in wanted.items())
            and all(first <= row[column] <= last for column, (first, last) in dict(between).items())
        ]
        self.given += len(rows)
        return {"rows": rows, "next": None}


@pytest.fixture
def history(monkeypatch):
    history = History()
    monkeypatch.setattr(engine, "request", history.answer)
    monkeypatch.setattr(engine, "in_job", lambda: True)
    return history


def rows_of(sql, *parameters):
    connection = driver.Connection()
    try:
        return sorted(connection.cursor().execute(sql, parameters), key=repr)
    finally:
        connection.close()


def made_up_statement(chance):
    def term():
        one, other = chance.sample("rt", 2)
        plain = [
            f"{one}.dag_id = 'a'",
            f"'b' = {one}.dag_id",
            f"{one}.run_id IN ('r1', 'r4')",
            f"{one}.run_id NOT IN ('r1')",
            f"{one}.state = 'failed'",
            f"{one}.state = 'failed' = 0",
            f"{one}.dag_id = 'A' COLLATE NOCASE",
            f"{one}.state IS NULL",
            f"{one}.state IS DISTINCT FROM 'failed'",
            f"{one}.dag_id = {other}.dag_id",
            f"{one}.run_id = {other}.run_id",
            f"{one}.state = {other}.state",
            f"{one}.execution_date > '2024-01-02'",
            f"{one}.execution_date <= '2024-01-02T00:00'",
            f"{one}.execution_date NOT BETWEEN '2024-01-02' AND '2024-01-03'",
            f"{one}.execution_date BETWEEN '2024-01-02 06:00:00.000000' AND '2024-01-03'",
            f"0 BETWEEN 0 AND {one}.dag_id = 'a'",
            f"CASE WHEN 1 AND {one}.dag_id = 'a' AND 1 THEN 0 ELSE 1 END",
            f"EXISTS (SELECT 1 FROM dag_run i WHERE i.dag_id = {one}.dag_id AND i.state = 'failed')",
            f"{one}.run_id IN (SELECT max(run_id) FROM task_instance t WHERE t.dag_id = 'c')",
            f"(SELECT count(*) FROM dag_run {one} WHERE {one}.dag_id = {other}.dag_id) > 2",
        ]
        return chance.choice([*plain, f"NOT {chance.choice(plain)}", f"({chance.choice(plain)} OR {plain[0]})"])

    def condition():
        return "".join(f"{term()} {chance.choice(['AND'] * 6 + ['OR'])} " for _ in range(chance.randrange(3))) + term()

    tables = ["dag_run r", chance.choice(["task_instance AS t", "task_instance t", "(SELECT * FROM task_instance) t"])]
    chance.shuffle(tables)
    join = chance.choice(["JOIN", "LEFT JOIN", "LEFT OUTER JOIN"])
    columns = "r.id, t.dag_id, t.run_id, t.task_id"
    return f"SELECT {columns} FROM {tables[0]} {join} {tables[1]} ON {condition()} WHERE {condition()}"


def test_fetching_less_changes_no_answer(history, monkeypatch):
    statements = [made_up_statement(random.Random(seed)) for seed in range(250)]
    answers = [rows_of(sql) for sql in statements]
    narrowed, history.given = history.given, 0
    monkeypatch.setattr(fetching, "_queries", lambda source, changed: [{}])
    monkeypatch.setattr("etesian.orm.narrowing.Source.keep_only", lambda *_: False)
    for sql, answer in zip(statements, answers, strict=True):
        assert answer == rows_of(sql), sql
    assert narrowed < history.given
    assert sum(map(bool, answers)) > len(answers) / 2


def test_a_join_fetches_only_the_runs_that_it_is_about(history):
    day = fetching.datetime.fromisoformat("2024-01-02T06:00:00+00:00")
    with new_session() as session:
        query = session.query(TaskInstance).join(TaskInstance.dag_run)
        found = query.filter(TaskInstance.dag_id == "a", DagRun.execution_date == day).all()
    assert [(ti.task_id, ti.dag_run.run_id) for ti in found] == [("x", "r2"), ("y", "r2")]
    # The run is mentioned twice: for the filter, and for `ti.dag_run`.
    assert history.given == 4


@pytest.mark.parametrize(
    ("limit", "value", "sql", "words"),
    [
        ("MOST_ROWS", 15, "SELECT count(*) FROM task_instance", "needs over 15 rows, with task_instance"),
        ("MOST_ROWS", 15, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n", "gives over 15 rows"),
        ("MOST_BYTES", 10, "SELECT conf FROM dag_run", "MiB, with dag_run"),
        ("MOST_SECONDS", 0.05, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n", "taken over"),
    ],
)
def test_a_statement_has_limits(history, monkeypatch, limit, value, sql, words):
    monkeypatch.setattr(driver, limit, value)
    with pytest.raises(sqlite3.OperationalError, match=words):
        rows_of(sql)


@pytest.mark.parametrize("table", ["account", "token", "ab_user", "run", "log"])
def test_there_is_no_other_table(history, table):
    with pytest.raises(sqlite3.OperationalError, match=f"no such table: {table}; a session has only connection, dag,"):
        rows_of(f"SELECT * FROM {table}")


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("UPDATE task_instance SET try_number = 5", "changing task_instance.try_number"),
        ("UPDATE task_instance SET end_date = '2024-01-01'", "changing task_instance.end_date"),
        ("UPDATE dag_run SET conf = '[]'", "changing dag_run.conf"),
        ("INSERT INTO dag_run (dag_id, run_id) VALUES ('a', 'new')", "adding a row to dag_run"),
        ("DROP TABLE dag_run", "the statement DROP"),
        ("SELECT 1 FROM task_instance WHERE hostname = 'w1'", "a query that depends on task_instance.hostname"),
    ],
)
def test_what_cannot_be_done_fails_by_name(history, sql, words):
    with pytest.raises(Unsupported, match=f"{words} is not supported"):
        rows_of(sql)


def test_task_instances_are_deleted_only_with_their_run(history):
    with new_session() as session:
        session.query(TaskInstance).filter_by(dag_id="a").delete()
        with pytest.raises(Unsupported, match="deleting from task_instance, unless the same commit deletes the run"):
            session.commit()


def test_a_transaction_sees_its_writes_until_they_are_rolled_back(history):
    with new_session() as session:
        skipped = session.query(TaskInstance).filter_by(state="skipped")
        session.execute(sa.update(TaskInstance).where(TaskInstance.dag_id == "a").values(state="skipped"))
        savepoint = session.begin_nested()
        session.query(DagRun).filter_by(dag_id="a", run_id="r1").delete()
        assert skipped.count() == 6
        savepoint.rollback()
        assert skipped.count() == 8
        session.rollback()
        assert skipped.count() == 0
