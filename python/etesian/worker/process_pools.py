"""A listener may hand its work to a pool of processes, as OpenLineage's does with the events of runs."""

from __future__ import annotations

import sys
import time
from typing import Any

# The pool's processes are forked from this one, so they have these too.
_shared: dict[int, Any] = {}


def pass_by_reference(value: Any) -> None:
    """Lets a DAG reach a pool that is started later. It could not be pickled, since it holds functions."""
    from multiprocessing.reduction import ForkingPickler

    _shared[id(value)] = value
    ForkingPickler.register(type(value), _reduce)


def _reduce(value: Any) -> Any:
    return (_find, (id(value),)) if id(value) in _shared else value.__reduce_ex__(4)


def _find(key: int) -> Any:
    return _shared[key]


def wait_for_their_work() -> None:
    """Once the job is done, the engine answers no more requests, and may end these processes."""
    managers = getattr(sys.modules.get("concurrent.futures.process"), "_threads_wakeups", ())
    while any(manager.is_alive() and manager.pending_work_items for manager in list(managers)):
        time.sleep(0.01)
