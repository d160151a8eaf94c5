"""For etesian_tasks.pth: keeps `airflow` etesian's in a task's process that has lost the task's variables."""

from __future__ import annotations

import contextlib
import os
import sys


def restore_airflow_package() -> None:
    """With another AIRFLOW_HOME, Apache Airflow is wanted, and harms nothing of ours."""
    with contextlib.suppress(OSError, KeyError):
        runner = _environment_of_runner()
        home = os.path.expanduser(os.environ.get("AIRFLOW_HOME") or runner["AIRFLOW_HOME"])
        if os.path.samefile(home, runner["AIRFLOW_HOME"]):
            sys.path.insert(0, runner["ETESIAN_BIN"])


def _environment_of_runner() -> dict[str, str]:
    """As in src/runner/task_settings.cpp. A runner adopts its tasks' orphans, so it is above every one of them."""
    pid = os.getppid()
    while pid > 1:
        if _read(pid, "cmdline").split("\0")[1:2] == ["runner"]:
            return dict(entry.partition("=")[::2] for entry in _read(pid, "environ").split("\0"))
        pid = int(_read(pid, "stat").rpartition(")")[2].split()[1])
    return {}


def _read(pid: int, entry: str) -> str:
    with open(f"/proc/{pid}/{entry}", "rb") as file:
        return os.fsdecode(file.read())
