"""The same shapes under Prefect and Dagster, as their tutorials run them, with default settings."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import dags
from bench.commands import KINDS
from bench.engine import BenchError, isolated
from bench.figures import Figures, median_gap, rate

_STAMPS = f"""\
import os, subprocess, time

def bash():
    subprocess.run(["bash", "-c", {dags.BASH_STAMP!r}], check=True)

def python():
    with open(os.environ["STAMPS"], "a") as stamps:
        print(time.time(), file=stamps)

work = globals()[os.environ["KIND"]]
COUNT, IS_CHAIN = int(os.environ["COUNT"]), os.environ["SHAPE"] == "chain"
"""


@dataclass(frozen=True)
class Other:
    package: str
    program: str
    #: Runs the file `shapes.py`.
    script: str
    chain: int
    fan: int


PREFECT = Other(
    "prefect",
    f"""{_STAMPS}
from prefect import flow, task
from prefect.futures import wait

step = task(work)

@flow
def shape():
    if IS_CHAIN:
        for _ in range(COUNT):
            step()
    else:
        wait([step.submit() for _ in range(COUNT)])

shape()
""",
    # With no API URL, a flow starts a server of its own, on SQLite.
    "python shapes.py",
    chain=200,
    fan=500,
)
DAGSTER = Other(
    "dagster",
    f"""{_STAMPS}
from dagster import In, Nothing, job, op

@op(ins={{"after": In(Nothing)}})
def step():
    work()

@job
def shape():
    last = []
    for number in range(COUNT):
        done = step.alias(f"t{{number}}")(after=last)
        last = [done] if IS_CHAIN else []
""",
    "dagster job execute -f shapes.py -j shape",
    chain=10,
    fan=16,
)


def measure(other: Other, programs: Path, folder: Path, chain: int, fan: int) -> Figures:
    folder.mkdir(parents=True)
    (folder / "shapes.py").write_text(other.program)
    stamps_file = folder / "stamps"
    env = os.environ | {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "STAMPS": str(stamps_file),
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        "DAGSTER_HOME": str(folder),
        "DAGSTER_DISABLE_TELEMETRY": "true",
        "no_proxy": "*",
    }

    def run(kind: str, shape: str, count: int) -> list[float]:
        stamps_file.write_text("")
        inputs = {"KIND": kind, "SHAPE": shape, "COUNT": str(count)}
        result = subprocess.run(isolated(other.script), env=env | inputs, cwd=folder, capture_output=True, text=True)
        stamps = dags.read_stamps(stamps_file)
        if len(stamps) != count:
            raise BenchError(f"{other.package} ran {len(stamps)} tasks, not {count}:\n{result.stderr[-3000:]}")
        return stamps

    figures = {}
    for kind in KINDS:
        figures[f"gap.{kind}"] = median_gap(run(kind, "chain", chain))
        figures[f"rate.{kind}"] = rate(run(kind, "fan", fan))
    return figures
