"""The C++ DAGs of cpp/dags.cpp, compiled once however many tests and workers use them."""

import fcntl
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

SOURCES = Path(__file__).parent / "cpp"
QUICK = {"AIRFLOW__ETESIAN__CXX_FLAGS": "-O0"}


def compiler_for(home):
    """The start of a command that compiles against the library that is installed with the engine."""
    return ["g++", "-std=c++20", f"-I{home.cli.parents[1] / 'include'}"]


def install_program(home, tmp_path_factory):
    """Puts the program in the dags folder. It is built with warnings as errors, as users' may be."""
    shared = tmp_path_factory.getbasetemp()
    program = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "tests.dag"
    with program.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-s", "-Wl,--gc-sections"]
            libraries = [f"-L{home.cli.parents[1] / 'lib'}", "-letesian_main", "-letesian"]
            subprocess.run([*compiler_for(home), *strict, SOURCES / "dags.cpp", "-o", program, *libraries], check=True)
    installed = Path(shutil.copy(program, home.dags))
    time.sleep(0.02)
    return installed


def remove_python(home):
    """Leaves only the programs that the tests' commands need on the path, and none by the engine's other means."""
    folder = home.path / "bin"
    folder.mkdir()
    for name in ("bash", "sleep", "wc", "c++", "as", "ld"):
        (folder / name).symlink_to(shutil.which(name))
    home.env |= {"PATH": str(folder), "AIRFLOW__ETESIAN__PYTHON": str(folder / "python3")}


def stored(home, query, *values):
    with closing(sqlite3.connect(home.path / "etesian.db")) as database:
        return database.execute(query, values).fetchall()
