"""The same DAG files under the `standalone` of etesian or Airflow."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import dags
from bench.commands import KINDS
from bench.engine import Home, Service, standalone
from bench.figures import Figures, median_gap, rate


@dataclass(frozen=True)
class Sizes:
    chain: int
    fan: int
    files: int
    settle_s: float = 10


@contextlib.contextmanager
def working_service(home: Home) -> Iterator[Service]:
    home.write("alive", dags.first_sign_of_life())
    home.run("dags", "reserialize")
    with standalone(home) as service:
        service.stamps(home, 1)
        yield service


def shapes(home: Home, sizes: Sizes) -> Figures:
    for kind in KINDS:
        home.write(kind, dags.chain(kind, sizes.chain))
        home.write(f"{kind}_fan", dags.fan(kind, sizes.fan))
    with working_service(home) as service:
        figures = {}
        for kind in KINDS:
            home.run("dags", "trigger", kind)
            figures[f"gap.{kind}"] = median_gap(service.stamps(home, sizes.chain))
        figures["idle"] = service.settled_megabytes(sizes.settle_s)
        for kind in KINDS:
            home.run("dags", "trigger", f"{kind}_fan")
            figures[f"rate.{kind}"] = rate(service.stamps(home, sizes.fan))
        return figures


def write_resting_dags(home: Home, count: int) -> None:
    for number in range(count):
        home.write(f"resting_{number}", dags.resting(number))


def first_load(home: Home, files: int, stored_dags: Callable[[], int]) -> float:
    """Seconds from the start of the service until every file's DAG is in its database."""
    write_resting_dags(home, files)
    began = time.perf_counter()
    with standalone(home) as service:
        service.wait_for("the files to load", lambda: stored_dags() >= files)
        return time.perf_counter() - began
