"""The same DAG files under the `standalone` of etesian or Airflow."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import dags
from bench.commands import KINDS
from bench.engine import Home, Service, standalone
from bench.figures import Figures, median_gap, rate

#: No stamp for so long means that a paused DAG has come to rest.
LULL_S = 5


@dataclass(frozen=True)
class Sizes:
    chain: int
    fan: int
    files: int
    settle_s: float = 10
    #: How many tasks of a chain and of a fan to time, where the whole would take too long.
    samples: tuple[int, int] | None = None


@contextlib.contextmanager
def working_service(home: Home) -> Iterator[Service]:
    home.write("alive", dags.first_sign_of_life())
    home.run("dags", "reserialize")
    with standalone(home) as service:
        service.stamps(home, 1)
        yield service


def run_dag(home: Home, service: Service, dag_id: str, tasks: int, sample: int) -> list[float]:
    """The stamps of its first `sample` tasks. The rest are called off."""
    home.run("dags", "trigger", dag_id)
    if sample >= tasks:
        return service.stamps(home, tasks)
    service.wait_for(f"{sample} tasks", lambda: home.stamp_count() >= sample)
    home.run("dags", "pause", dag_id)
    # Those that are queued already would disturb the next figure.
    count = 0
    while count < (count := home.stamp_count()):
        time.sleep(LULL_S)
    return sorted(home.take_stamps(count))[:sample]


def shapes(home: Home, sizes: Sizes) -> Figures:
    for kind in KINDS:
        home.write(kind, dags.chain(kind, sizes.chain))
        home.write(f"{kind}_fan", dags.fan(kind, sizes.fan))
    with working_service(home) as service:
        figures = {}
        of_chain, of_fan = sizes.samples or (sizes.chain, sizes.fan)
        for kind in KINDS:
            figures[f"gap.{kind}"] = median_gap(run_dag(home, service, kind, sizes.chain, of_chain))
        figures["idle"] = service.settled_megabytes(sizes.settle_s)
        for kind in KINDS:
            figures[f"rate.{kind}"] = rate(run_dag(home, service, f"{kind}_fan", sizes.fan, of_fan))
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
