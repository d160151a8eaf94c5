"""Lends the terminal of `dags test` or `tasks test` to a debugger in one of its tasks.

A task has no input, and its output goes to its log. That stays so except while pdb, or a debugger built on it, is
stopped.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import importlib.machinery
import os
import stat
import time
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from etesian.worker import output

# The command shows its tasks' output ten times a second, and what they have printed should come before the prompt.
_SECONDS_FOR_EARLIER_OUTPUT = 0.15
# One entry for each stop that is going on. pdb's command `debug` stops inside a stop.
_stops: list[None] = []


class PdbFinder(importlib.machinery.SourceFileLoader):
    """Waits on `sys.meta_path` for pdb to be imported, so that a task with no breakpoint pays nothing."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "pdb" else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        interaction = module.Pdb.interaction

        @functools.wraps(interaction)
        def at_the_terminal(*args: Any) -> Any:
            with _terminal(f"/proc/{os.environ['ETESIAN_TEST_COMMAND']}/fd"):
                return interaction(*args)

        module.Pdb.interaction = at_the_terminal


def post_mortem(error: BaseException) -> None:
    import pdb

    pdb.post_mortem(error.__traceback__)


@contextlib.contextmanager
def _terminal(descriptors: str) -> Iterator[None]:
    """`descriptors` is the command's folder in /proc. Opening one anew fails for a socket, which is then not lent."""
    output.flush()
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):
            _replace(undo, (0,), _keyboard(descriptors))
        with contextlib.suppress(OSError):
            screen = os.open(f"{descriptors}/1", os.O_WRONLY | os.O_NOCTTY | os.O_APPEND)
            undo.callback(os.close, screen)
            # Another task's debugger waits for this, and the command draws no status line while it is held.
            fcntl.flock(screen, fcntl.LOCK_EX | (fcntl.LOCK_NB if _stops else 0))
            time.sleep(_SECONDS_FOR_EARLIER_OUTPUT)
            if os.isatty(screen):
                os.write(screen, b"\r\x1b[K")
            # In a file, the command would write over our lines.
            if not stat.S_ISREG(os.fstat(screen).st_mode):
                _replace(undo, (1, 2), screen)
        _stops.append(None)
        undo.callback(_stops.pop)
        undo.callback(output.flush)
        yield


@functools.cache
def _keyboard(descriptors: str) -> int:
    """Opened once, so that a file of commands is not read again from its start. A pipe's writer may have gone."""
    keyboard = os.open(f"{descriptors}/0", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    os.set_blocking(keyboard, True)
    return keyboard


def _replace(undo: contextlib.ExitStack, numbers: Sequence[int], other: int) -> None:
    for number in numbers:
        saved = os.dup(number)
        undo.callback(os.close, saved)
        undo.callback(os.dup2, saved, number)
        os.dup2(other, number)
