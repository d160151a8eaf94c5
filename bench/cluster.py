"""Chains and throughput on PostgreSQL, locally and through Celery, beside Airflow on the same PostgreSQL and Redis.

Run it as root: everything is in a network namespace of its own, since Airflow's parts listen on every interface.
Airflow's virtualenv needs the celery and postgres providers.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import dags
from bench.engine import BenchError, Home
from bench.measure import median_gap

SLOTS = 8
POSTGRES = Path("/usr/lib/postgresql/15/bin")


def wait_for_stamps(home: Home, count: int) -> list[float]:
    deadline = time.monotonic() + 300
    while home.stamp_count() < count:
        if time.monotonic() > deadline:
            raise BenchError((home.path / "parts.log").read_text(errors="replace")[-4000:])
        time.sleep(0.25)
    return home.take_stamps(count)


@contextlib.contextmanager
def servers(folder: Path) -> Iterator[None]:
    def postgres(program: str, *args: str) -> None:
        command = [str(POSTGRES / program), "--pgdata", str(folder / "data"), *args]
        subprocess.run(command, user="postgres", cwd="/", check=True, stdout=subprocess.DEVNULL)

    folder.chmod(0o777)
    postgres("initdb", "--auth=trust", "--encoding=UTF8")
    postgres("pg_ctl", "start", "--log", str(folder / "data/log"), "-o", f"-k {folder}")
    with subprocess.Popen(["redis-server", "--save", ""], stdout=subprocess.DEVNULL) as redis:
        try:
            yield
        finally:
            redis.terminate()
            postgres("pg_ctl", "stop", "--mode", "immediate")


def measure(cli: Path, path: Path, executor: str, chain: int, fan: int) -> tuple[float, float]:
    """The median milliseconds between chained Bash tasks, and how many parallel ones run in a second."""
    is_airflow = cli.name == "airflow"
    home = Home(
        cli,
        path,
        {
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": "postgresql+psycopg2://postgres@127.0.0.1/postgres",
            "AIRFLOW__ETESIAN__DATABASE_SCHEMA": path.name,
            "AIRFLOW__CORE__EXECUTOR": executor,
            "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1/{int(is_airflow)}",
            "AIRFLOW__API_AUTH__JWT_SECRET": "only for this benchmark, which has no network",
            "no_proxy": "*",
        },
    )
    home.write("alive", dags.first_sign_of_life())
    home.write("chain", dags.chain("bash", chain))
    home.write("fan", dags.fan(fan))
    home.run("dags", "reserialize")
    commands = [["scheduler"], ["api-server"]]
    if executor == "CeleryExecutor":
        commands.append(["celery", "worker", "-c", str(SLOTS)])
    with (path / "parts.log").open("wb") as log:
        parts = [
            subprocess.Popen([cli, *words], env=home.env, stdout=log, stderr=log, start_new_session=True)
            for words in commands
        ]
    try:
        wait_for_stamps(home, 1)
        home.run("dags", "trigger", "bash")
        gap = median_gap(wait_for_stamps(home, chain))
        home.run("dags", "trigger", "fan")
        stamps = wait_for_stamps(home, fan)
        return gap, (fan - 1) / (max(stamps) - min(stamps))
    finally:
        for part in reversed(parts):
            os.killpg(part.pid, signal.SIGKILL)
            part.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--etesian", type=Path, required=True)
    parser.add_argument("--airflow", type=Path)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        # With a process namespace too, so that whatever has detached itself ends with us.
        isolated = ["unshare", "--net", "--pid", "--fork", "--mount-proc", sys.executable, "-m", "bench.cluster"]
        sys.exit(subprocess.call([*isolated, "--inside", *sys.argv[1:]]))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    with tempfile.TemporaryDirectory() as name, servers(Path(name)):
        etesian, folder = arguments.etesian.absolute(), Path(name)
        print("| On PostgreSQL | Between chained Bash tasks | Parallel Bash tasks | Target |\n|---|---|---|---|")
        gap, rate = measure(etesian, folder / "local", "LocalExecutor", 200, 2000)
        print(f"| etesian, locally | {gap:.1f} ms | {rate:.0f} a second | 10 ms |")
        gap, rate = measure(etesian, folder / "celery", "CeleryExecutor", 200, 2000)
        print(f"| etesian, through Celery | {gap:.1f} ms | {rate:.0f} a second | 30 ms, and 20 times Airflow's rate |")
        if arguments.airflow:
            gap, theirs = measure(arguments.airflow.absolute(), folder / "airflow", "CeleryExecutor", 10, 64)
            print(f"| Airflow, through Celery | {gap:.0f} ms | {theirs:.1f} a second | {rate / theirs:.0f} times |")


if __name__ == "__main__":
    main()
