"""The entry points of installed packages. importlib.metadata is slow, so it is asked only if there is one to find."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any


def _declarations() -> Iterator[tuple[str, bytes]]:
    for folder in filter(os.path.isdir, sys.path):
        names: list[str] = []
        with contextlib.suppress(OSError):
            names = [name for name in os.listdir(folder) if name.endswith("-info")]
        for name in names:
            # A test may have mocked `open`.
            with contextlib.suppress(OSError), io.FileIO(f"{folder}/{name}/entry_points.txt") as declared:
                yield name, declared.read()


# Read before any load starts, or every package's metadata would count among that load's inputs.
_DECLARED = [(package, text) for package, text in _declarations() if b"[airflow." in text]


def packages_with(group: str) -> list[str]:
    """The names of their metadata folders, such as `shop-1.0.dist-info`."""
    return [package for package, text in _DECLARED if f"[{group}]".encode() in text]


def entry_points_of(group: str) -> list[Any]:
    if not packages_with(group):
        return []
    from importlib.metadata import entry_points

    return list(entry_points(group=group))
