"""The `survey` job: imports one file after another in a single process, for `etesian check` on a large folder.

A fork costs several times as much as a small file's import. Each file still gets its own copy of users' modules, and
the job ends at the first file that does anything which is not known to leave the next one alone.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import time
from typing import NoReturn

from etesian.client.channel import Message
from etesian.config import plugins
from etesian.loading.importing import import_dag_file
from etesian.worker.dag_file import extend_path
from etesian.worker.sources import is_installed
from etesian.worker.tracking import Tracker

_LARGEST_ANSWER = 4_000_000
# The reasons for which an import can vary although it changes nothing in this process.
_LEAVE_NO_STATE = frozenset(("clock", "folder", "history", "machine", "writes"))


class _TooSlow(BaseException):
    pass


def survey(job: Message) -> Message:
    """`files` has a result for each of the first so many files, or null for one that has to be loaded alone."""
    extend_path(job)
    # Nearly all that an import allocates is in use until it ends.
    gc.set_threshold(50_000)
    tracker, path = Tracker(), list(sys.path)
    results: list[Message | None] = []
    size, end = 0, time.monotonic() + job["seconds"]
    for file in job["files"]:
        modules = set(sys.modules)
        with tracker.watching(file, _LEAVE_NO_STATE):
            result = _import_in_time(file, job)
        # A fault may come of an earlier file.
        results.append(None if result is None or (result["errors"] and results) else result)
        size += sum(map(len, result["dags"])) if result else 0
        _forget_users_modules(sys.modules.keys() - modules, tracker.code.modules)
        plugins.forget()
        sys.path[:] = path
        if result is None or size > _LARGEST_ANSWER or time.monotonic() > end or tracker.volatile - _LEAVE_NO_STATE:
            break
    return {"files": results}


def _import_in_time(file: str, job: Message) -> Message | None:
    late = []

    def interrupt(*_: object) -> NoReturn:
        late.append(True)
        raise _TooSlow

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, job["seconds"])
    try:
        imported = import_dag_file(file, job["dags_folder"])
        # As text they pass through the runner unparsed.
        documents = [json.dumps(document, allow_nan=False) for document in imported.documents()]
        signal.setitimer(signal.ITIMER_REAL, 0)
    except (_TooSlow, TypeError, ValueError):
        signal.setitimer(signal.ITIMER_REAL, 0)
        return None
    return None if late else {"dags": documents, "errors": imported.errors, "warnings": imported.warnings}


def _forget_users_modules(names: set[str], watched: set[str]) -> None:
    # All are sorted out first: a namespace package asks its parent where it is.
    for name in [name for name in names if name in watched or _is_users(sys.modules[name])]:
        del sys.modules[name]


def _is_users(module: object) -> bool:
    members = getattr(module, "__dict__", {})
    places = [members["__file__"]] if members.get("__file__") else list(members.get("__path__") or ())
    return not all(is_installed(os.path.join(place, "")) for place in places)
