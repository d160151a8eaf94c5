"""A damaged database is reported, and left as it is."""

import contextlib
import sqlite3

import pytest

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
