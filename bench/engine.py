"""Drives one command line, etesian's or Airflow's, in a home of its own."""

import contextlib
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.dags import read_stamps

PATIENCE_S = 600


class BenchError(Exception):
    """An engine did not do the work, so there is nothing to measure."""


class Home:
    def __init__(self, cli: Path, path: Path, settings: dict[str, str] | None = None) -> None:
        self.cli = cli
        self.path = path
        self.stamps_file = path / "stamps"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
            "AIRFLOW_HOME": str(path),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "STAMPS": str(self.stamps_file),
            # `airflow standalone` finds its parts on the path.
            "PATH": f"{cli.parent}:{os.environ['PATH']}",
            "no_proxy": "*",
            # On busy cores Airflow's tasks would otherwise fail while they wait for its API.
            "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "60",
            **(settings or {}),
        }
        (path / "dags").mkdir(parents=True)
        self.stamps_file.touch()
        self.run("db", "migrate")

    def write(self, name: str, source: str) -> None:
        draft = self.path / "draft"
        draft.write_text(source)
        draft.replace(self.path / "dags" / f"{name}.py")

    def run(self, *args: str) -> str:
        result = subprocess.run(
            [self.cli, *args], env=self.env, cwd=self.path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if result.returncode:
            raise BenchError(f"{self.cli} {' '.join(args)} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
        return result.stdout

    def rows(self, *args: str) -> list[dict[str, str]]:
        return list(json.loads(self.run(*args, "-o", "json")))

    def count(self, rows: str) -> int:
        """How many rows follow FROM, in etesian's SQLite file."""
        with contextlib.closing(sqlite3.connect(self.path / "etesian.db")) as database:
            return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def stamp_count(self) -> int:
        return self.stamps_file.read_bytes().count(b"\n")

    def take_stamps(self, expected: int) -> list[float]:
        """The stamps made since the last call."""
        stamps = read_stamps(self.stamps_file)
        if len(stamps) != expected:
            raise BenchError(f"{self.cli} ran {len(stamps)} tasks, not {expected}")
        self.stamps_file.write_text("")
        return stamps


@dataclass
class Service:
    """A running `standalone`. Its network namespace tells its processes from all others, however they detach."""

    main: subprocess.Popen[bytes]
    log: Path
    namespace: str

    def pids(self) -> list[int]:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(process / "ns/net") == self.namespace:
                    found.append(int(process.name))
        return found

    def megabytes(self) -> float:
        """The proportional set size of all its processes, which counts a shared page once."""
        kibibytes = 0
        for pid in self.pids():
            with contextlib.suppress(OSError):
                lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
                kibibytes += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        return kibibytes * 1024 / 1e6

    def settled_megabytes(self, settle_s: float) -> float:
        """The median of five readings, since a short-lived process may be there for any one of them."""
        time.sleep(settle_s)
        readings = []
        for _ in range(5):
            readings.append(self.megabytes())
            time.sleep(settle_s / 10)
        return statistics.median(readings)

    def peak_megabytes(self) -> float:
        """The most that the main process has held."""
        return int(Path(f"/proc/{self.main.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def processor_seconds(self) -> float:
        """What its processes have used so far, with the children that they have waited for."""
        ticks = 0
        for pid in self.pids():
            with contextlib.suppress(OSError):
                ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def stamps(self, home: Home, count: int) -> list[float]:
        self.wait_for(f"{count} tasks", lambda: home.stamp_count() >= count)
        return home.take_stamps(count)

    def wait_for(self, what: str, done: Callable[[], bool], pause_s: float = 0.25) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not done():
            if self.main.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"gave up waiting for {what}:\n{self.log.read_text(errors='replace')[-4000:]}")
            time.sleep(pause_s)


def isolated(script: str) -> list[str]:
    """A command for a shell script with only a loopback of its own: other engines listen on every interface."""
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", *as_root, "--net", "sh", "-c", f"PATH=$PATH:/sbin ip link set lo up && {script}"]


@contextlib.contextmanager
def standalone(home: Home) -> Iterator[Service]:
    log = home.path / "standalone.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*isolated('readlink /proc/self/ns/net && exec "$0" standalone >&2'), home.cli],
            env=home.env,
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,
        ) as main,
    ):
        assert main.stdout
        namespace = main.stdout.readline().decode().strip()
        if not namespace:
            raise BenchError(f"cannot make a network namespace: {log.read_text()}")
        service = Service(main, log, namespace)
        # The kernel gives a namespace's number to another once nothing refers to it.
        with open(f"/proc/{main.pid}/ns/net", "rb"):
            try:
                yield service
            finally:
                while pids := service.pids():
                    for pid in pids:
                        with contextlib.suppress(ProcessLookupError):
                            os.kill(pid, signal.SIGKILL)
                    time.sleep(0.05)
