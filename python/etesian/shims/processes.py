"""The functions of `airflow.utils.process_utils` with which operators end the commands that they started."""

from __future__ import annotations

import contextlib
import logging
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from etesian.config.configuration import conf

log = logging.getLogger("airflow.utils.process_utils")


class _Process(NamedTuple):
    pid: int
    parent: int
    group: int


def _living() -> list[_Process]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            state, parent, group = file.read().rpartition(b")")[2].split()[:3]
            if state != b"Z":
                found.append(_Process(int(name), int(parent), int(group)))
    return found


def _descendants(root: int) -> set[int]:
    processes, family = _living(), {root}
    while more := {each.pid for each in processes if each.parent in family} - family:
        family |= more
    return family - {root}


def _end(remaining: Callable[[], Iterable[int]], first: int, timeout: float) -> None:
    """Signals them, and kills those that are left after `timeout` seconds."""
    for number in (first, signal.SIGKILL):
        for pid in remaining():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        limit = time.monotonic() + timeout
        while list(remaining()) and time.monotonic() < limit:
            time.sleep(0.02)


def reap_process_group(
    process_group_id: int, logger: Any, sig: int = signal.SIGTERM, timeout: float | None = None
) -> dict[int, int | None]:
    """Ends a group. Returns each process's exit code, which is known only for our own children."""
    if process_group_id == os.getpgid(0):
        raise RuntimeError("reap_process_group cannot end the group of the process that calls it")

    def members() -> list[int]:
        return [each.pid for each in _living() if process_group_id in (each.pid, each.group)]

    pids = members()
    logger.info("Sending signal %s to the processes of group %s: %s", sig, process_group_id, pids)
    _end(members, sig, conf.getfloat("core", "killed_task_cleanup_time") if timeout is None else timeout)
    return {pid: _exit_code(pid) for pid in pids}


def _exit_code(pid: int) -> int | None:
    with contextlib.suppress(ChildProcessError):
        ended, status = os.waitpid(pid, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if ended else None
    return None


def kill_child_processes_by_pids(pids_to_kill: Collection[int], timeout: float = 5) -> None:
    """An id that is not of one of this process's descendants is left alone."""
    ours = _descendants(os.getpid()) & set(pids_to_kill)
    _end(lambda: [each.pid for each in _living() if each.pid in ours], signal.SIGTERM, timeout)


def set_new_process_group() -> None:
    if os.getsid(0) != os.getpid():
        os.setpgid(0, 0)


def execute_in_subprocess_with_kwargs(cmd: list[str], **kwargs: Any) -> None:
    """Logs the command's output. The keywords are those of `Popen`."""
    log.info("Executing cmd: %s", shlex.join(cmd))
    with subprocess.Popen(cmd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **kwargs) as process:
        for line in process.stdout or ():
            log.info("%s", (line if isinstance(line, str) else line.decode(errors="replace")).rstrip())
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, cmd)
