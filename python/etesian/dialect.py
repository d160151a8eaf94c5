"""The switches between Airflow 2's and Airflow 3's behaviour, and the signs that a file gives while it runs."""

from __future__ import annotations

import functools
import io
import json
import os
import sys
from types import FrameType
from typing import Any, NamedTuple

_SIGNS = "__etesian_signs__"


class Sign(NamedTuple):
    """A name that only one dialect has, and where it was used."""

    dialect: int
    name: str
    file: str
    line: int


@functools.cache
def _switches() -> dict[str, dict[str, Any]]:
    # The first call may come while a test has mocked `open` or `json.load`.
    with io.FileIO(os.path.join(os.path.dirname(__file__), "dialects.json")) as table:
        return dict(json.JSONDecoder().decode(table.readall().decode()))


def switch(name: str, dialect: int) -> Any:
    """The value of a switch of dialects.json."""
    return _switches()[name][str(dialect)]


def settings_of(name: str, dialect: int) -> list[str]:
    """The keys of `[scheduler]` that outrank a switch."""
    return list(_switches()[name]["settings"][str(dialect)])


def note_removed_name(name: str, *, only_in_import: bool = False) -> None:
    """Records that the module now being imported used a name that Airflow 3 removed."""
    # The sign stays in the module's own globals, so that it also counts for files that find the module imported.
    frame: FrameType | None = sys._getframe(1)
    caller = None
    while frame and frame.f_code.co_name != "<module>":
        caller = caller or (None if is_own_module(frame.f_globals.get("__name__", "")) else frame)
        frame = frame.f_back
    # Nothing is being imported: a test or a fixture is building a DAG, and the sign is its module's.
    if caller and not only_in_import and (frame is None or frame.f_globals.get("__name__") == "__main__"):
        _note(caller, name)
    if frame and not is_own_module(frame.f_globals.get("__name__", "")):
        _note(frame, name)


def _note(frame: FrameType, name: str) -> None:
    frame.f_globals.setdefault(_SIGNS, {}).setdefault(name, Sign(2, name, frame.f_code.co_filename, frame.f_lineno))


def noted_signs(module_globals: dict[str, Any]) -> list[Sign]:
    return list(module_globals.get(_SIGNS, {}).values())


def is_own_module(name: str) -> bool:
    """Whether a module belongs to etesian or to a provider, and so says nothing about the user's Airflow."""
    return name.partition(".")[0] in ("etesian", "airflow")
