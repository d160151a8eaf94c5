"""`tasks test` and `dags test`, under etesian or Airflow."""

import statistics
import time
from dataclasses import dataclass

from bench import dags
from bench.engine import Home
from bench.figures import Figures, median_gap

DATE = "2024-03-05"
KINDS: tuple[dags.Kind, ...] = ("bash", "python")


@dataclass(frozen=True)
class Sizes:
    repeats: int
    chain: int


def timed(home: Home, *args: str) -> float:
    start = time.perf_counter()
    home.run(*args)
    return 1000 * (time.perf_counter() - start)


def tasks_test(home: Home, kind: dags.Kind, repeats: int, edit: bool = False) -> float:
    source = dags.chain(kind, 1)
    home.write("dag", source)
    times = []
    for repeat in range(repeats):
        if edit:
            home.write("dag", f"{source}# edit {repeat}\n")
        times.append(timed(home, "tasks", "test", kind, "t0", DATE))
    home.take_stamps(repeats)
    return statistics.median(times)


def measure(home: Home, sizes: Sizes) -> Figures:
    figures = {
        "tasks_test.bash": tasks_test(home, "bash", sizes.repeats),
        "tasks_test.edited": tasks_test(home, "bash", sizes.repeats, edit=True),
        "tasks_test.bash_subclass": tasks_test(home, "bash_subclass", sizes.repeats),
    }
    for kind in KINDS:
        home.write("dag", dags.chain(kind, sizes.chain))
        figures[f"dags_test.{kind}"] = timed(home, "dags", "test", kind, DATE) / sizes.chain
        figures[f"dags_test_gap.{kind}"] = median_gap(home.take_stamps(sizes.chain))
    return figures
