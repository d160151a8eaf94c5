"""A damaged database is reported, and left as it is."""

import contextlib
import json
import sqlite3
import urllib.request

import pytest
from service_kit import start, write_dag

pytestmark = pytest.mark.sqlite_only
PAGE = 4096


def test_a_damaged_file_stops_the_service_and_is_not_written_to(home):
    home.start()
    home.stop()
    assert "sound" in home.run("db", "check").stdout
    file = home.path / "etesian.db"
    with contextlib.closing(sqlite3.connect(file)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'xcom'")
    sound = file.read_bytes()
    unread_page_lost = sound[: (page - 1) * PAGE] + b"\xab" * PAGE + sound[page * PAGE :]

    for damaged in (b"", b"x" * 100 + sound[100:], sound[: len(sound) // 2], unread_page_lost):
        file.write_bytes(damaged)
        for command in (["scheduler"], ["db", "check"]):
            message = home.run(*command, status=1).stderr
            assert str(file) in message and "restore a backup" in message
            assert file.read_bytes() == damaged


def test_a_running_scheduler_that_meets_damage_says_so_and_goes_no_further(home):
    write_dag(home, "job", body='step("pushes", then="echo 42") >> step("after")')
    start(home, "job")
    file = home.path / "etesian.db"
    with contextlib.closing(sqlite3.connect(file, timeout=30)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'xcom'")
        home.until(lambda: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0)
    with file.open("r+b") as raw:
        raw.seek((page - 1) * PAGE)
        raw.write(b"\xab" * PAGE)

    home.run("dags", "trigger", "job")
    home.until(lambda: "restore a backup" in home.service_log.read_text())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    health = f"{home.url}/api/v2/monitor/health"
    home.until(lambda: json.load(direct.open(health))["metadatabase"]["status"] == "unhealthy")
    home.stop()
    assert home.lines("started") == ["pushes"]
    assert file.read_bytes()[(page - 1) * PAGE : page * PAGE] == b"\xab" * PAGE
