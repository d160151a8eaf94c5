"""What this machine can do with no engine at all."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from bench.figures import Figures, median_gap


def _in_children(count: int, work: Callable[[], None]) -> None:
    children = []
    for _ in range(count):
        if not (child := os.fork()):
            work()
            os._exit(0)
        children.append(child)
    for child in children:
        os.waitpid(child, 0)


def measure(folder: Path, repeats: int = 1000) -> Figures:
    def spawn_bash() -> None:
        os.waitpid(os.posix_spawnp("bash", ["bash", "-c", "true"], os.environb), 0)

    def spawn_many() -> None:
        for _ in range(repeats):
            spawn_bash()

    steps = []
    with contextlib.closing(sqlite3.connect(folder / "floor.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE steps (n)")
        for step in range(repeats):
            spawn_bash()
            database.execute("INSERT INTO steps VALUES (?)", (step,))
            steps.append(time.time())

    cores = len(os.sched_getaffinity(0))
    began = time.perf_counter()
    _in_children(cores, spawn_many)
    return {"step": median_gap(steps), "spawns": cores * repeats / (time.perf_counter() - began)}
