"""Moving a home from SQLite to PostgreSQL."""

import contextlib
import sqlite3

from service_kit import daily, expect_all_succeed, release, start, started, write_dag


def test_a_home_moves_whole_with_a_task_running(home, cluster):
    server = {name: home.env.pop(name) for name in ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"]}
    schema = home.env["AIRFLOW__ETESIAN__DATABASE_SCHEMA"]
    body = """
    first = step("first", then="echo {{ var.value.colour }}", outlets=[Asset("orders")])
    first >> step("second", hold=True) >> step("third", label="{{ ti.xcom_pull('first') }}")
    """
    write_dag(home, "d", daily(1), body)
    home.run("variables", "set", "colour", "青")
    start(home, "d")
    started(home, 2)
    assert "stop it first" in home.run("db", "copy", env=server, status=1).stderr
    home.stop()

    home.run("db", "copy", cluster.postgres.url)
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as old:
        for (table,) in old.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'event_log'"
        ).fetchall():
            [(rows,)] = old.execute(f"SELECT count(*) FROM {table}")
            assert cluster.postgres.query(f"SELECT count(*) FROM {schema}.{table}") == [str(rows)], table
    assert "is in use" in home.run("db", "copy", env=server, status=1).stderr

    home.env |= server
    home.start()
    release(home)
    expect_all_succeed(home, "d")
    assert home.lines("started") == ["first", "second", "青"]
    assert home.run("variables", "get", "colour").stdout == "青\n"
