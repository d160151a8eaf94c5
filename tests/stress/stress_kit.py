"""What the long runs share: a scratch home with the end-to-end tests' helpers, and what /proc says of its processes."""

import contextlib
import shutil
import signal
import sqlite3
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import Home


@contextlib.contextmanager
def scratch_home():
    """It is kept if the run fails."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    root = Path(tempfile.mkdtemp(prefix="etesian-stress-"))
    home = Home(root)
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "false"
    try:
        yield home
    except BaseException:
        print(f"see {root}", file=sys.stderr)
        raise
    finally:
        home.kill_all()
    shutil.rmtree(root)


def set_clock(home, offset):
    """For the processes that are started after the first call, by libfaketime.

    It shifts Asio's monotonic deadlines too, and they are lost unless the offset is between -uptime and 0.
    """
    (home.out / "clock.new").write_text(f"{offset:+}")
    (home.out / "clock.new").replace(home.out / "clock")
    home.env |= {
        "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
        "FAKETIME_TIMESTAMP_FILE": str(home.out / "clock"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_DISABLE_SHM": "1",
        "NO_FAKE_STAT": "1",
    }


def query(home, sql):
    with contextlib.closing(sqlite3.connect(f"file:{home.path}/etesian.db?mode=ro", uri=True, timeout=60)) as database:
        return database.execute(sql).fetchall()


def roles(home):
    """The ids of the home's processes, by what they are."""
    found = {}
    for pid in home.processes():
        with contextlib.suppress(OSError):
            words = Path(f"/proc/{pid}/cmdline").read_text()
            names = ("standalone", "runner", "triggerer", "python")
            found.setdefault(next((name for name in names if name in words), "command"), []).append(pid)
    return found
