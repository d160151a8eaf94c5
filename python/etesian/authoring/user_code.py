"""Where users' code enters an import, so that a load can watch it."""

from __future__ import annotations

from types import CodeType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from etesian.worker.code_watcher import CodeWatcher

watcher: CodeWatcher | None = None


def compile_module(source: bytes, file: str, name: str) -> CodeType:
    """Always from source: a cached .pyc can miss an edit that is made within a second."""
    return watcher.compile(source, file, name) if watcher else compile(source, file, "exec", dont_inherit=True)


def named_in_data(value: Any) -> Any:
    """For a function or class that a YAML file names, and that is then called as if by the user's code."""
    return watcher.use(value) if watcher else value
