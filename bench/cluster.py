"""PostgreSQL, failover and Celery, beside Airflow on the same PostgreSQL and Redis.

Run it as root: everything is in a network namespace of its own, since Airflow's parts listen on every interface.
"""

import argparse
import contextlib
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import dags, postgres, report, rivals
from bench.engine import PATIENCE_S, BenchError, Home
from bench.figures import median_gap, rate
from bench.options import command_line

WORKER = "celery worker -c 8"


def wait_for_stamps(home: Home, count: int) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while home.stamp_count() < count:
        if time.monotonic() > deadline:
            raise BenchError((home.path / "parts.log").read_text(errors="replace")[-4000:])
        time.sleep(0.1)


def stamps_of(home: Home, dag_id: str, count: int) -> list[float]:
    home.run("dags", "trigger", dag_id)
    wait_for_stamps(home, count)
    return home.take_stamps(count)


@contextlib.contextmanager
def running(home: Home, *commands: str) -> Iterator[list[int]]:
    with (home.path / "parts.log").open("ab") as log:
        parts = [
            subprocess.Popen([home.cli, *words.split()], env=home.env, stdout=log, stderr=log, start_new_session=True)
            for words in commands
        ]
    try:
        yield [part.pid for part in parts]
    finally:
        for part in reversed(parts):
            os.killpg(part.pid, signal.SIGKILL)
            part.wait()


def speeds(home: Home, chain: int, fan: int, *workers: str) -> tuple[float, float]:
    """The median milliseconds between chained Bash tasks, and how many parallel ones run in a second."""
    home.write("alive", dags.first_sign_of_life())
    home.write("chain", dags.chain("bash", chain))
    home.write("fan", dags.fan("bash", fan))
    home.run("dags", "reserialize")
    with running(home, "scheduler", "api-server", *workers):
        wait_for_stamps(home, 1)
        home.take_stamps(1)
        return median_gap(stamps_of(home, "bash", chain)), rate(stamps_of(home, "bash_fan", fan))


def takeover(home: Home, how: signal.Signals, chain: int = 1000) -> float:
    """The longest pause in a chain, in seconds, when the active scheduler gets this signal in the middle of it."""
    home.write("chain", dags.chain("bash", chain))
    home.run("dags", "reserialize")
    with running(home, "scheduler") as [active]:
        stamps_of(home, "bash", chain)
        with running(home, "scheduler"):
            home.run("dags", "trigger", "bash")
            wait_for_stamps(home, chain // 4)
            os.kill(active, how)
            if home.stamp_count() >= chain:
                raise BenchError("the chain ended before the signal")
            wait_for_stamps(home, chain)
    return max(later - earlier for earlier, later in itertools.pairwise(home.take_stamps(chain)))


def measure(etesian: Path, airflow: Path | None, folder: Path, server: postgres.Postgres) -> list[list[str]]:
    def home(name: str, executor: str = "LocalExecutor", cli: Path = etesian) -> Home:
        settings = {
            "AIRFLOW__CORE__EXECUTOR": executor,
            "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1/{int(cli == airflow)}",
            "AIRFLOW__API_AUTH__JWT_SECRET": "only for this benchmark, which has no network",
        }
        return Home(cli, folder / name, settings | server.new_database(name))

    local_gap, local_rate = speeds(home("on_one_machine"), 200, 2000)
    gap, ours = speeds(home("celery", "CeleryExecutor"), 200, 2000, WORKER)
    rows = [
        report.at_most("between chained Bash tasks, locally", local_gap, 10, "ms"),
        report.at_most("the same through Celery", gap, 30, "ms"),
        ["parallel Bash tasks, locally", f"{report.number(local_rate)} a second", "", ""],
        ["the same through Celery", f"{report.number(ours)} a second", "", ""],
    ]
    if airflow:
        their_gap, theirs = speeds(home("airflow", "CeleryExecutor", airflow), 10, 64, WORKER)
        rows.append(report.at_least(f"against Airflow's {report.number(theirs)} a second", ours / theirs, 20, "times"))
        rows.append(["between Airflow's chained tasks, through Celery", f"{report.number(their_gap)} ms", "", ""])
    for fate, how in ("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP):
        rows.append(report.at_most(f"takeover from a scheduler that is {fate}", takeover(home(fate), how), 5, "s"))
    return rows


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--alone", action="store_true", help="leave Airflow out")
    parser.add_argument("--inside", nargs="*", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside is None:
        airflow = [] if arguments.alone else [str(rivals.programs(f"airflow-{rivals.AIRFLOW}") / "airflow")]
        # With a process namespace too, so that whatever has detached itself ends with us.
        isolated = ["unshare", "--net", "--pid", "--fork", "--mount-proc", sys.executable, "-m", "bench.cluster"]
        sys.exit(subprocess.call([*isolated, *sys.argv[1:], "--inside", *airflow]))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--save", ""], stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder, postgres.server() as server:
        print(report.targets(measure(arguments.etesian, next(iter(arguments.inside), None), Path(folder), server)))


if __name__ == "__main__":
    main()
