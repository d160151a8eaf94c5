"""Faults in a DAG file, and the places in users' code that they point at."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, NamedTuple

from etesian.dialect import is_own_module
from etesian.exceptions import AirflowException

# As in the protocol: file, line, cause, fix, detail and perhaps code.
Diagnostic = dict[str, Any]


class Place(NamedTuple):
    file: str
    line: int


class DagError(AirflowException):
    """A fault with a known remedy. Without a `place`, it is at the user's line that raised it."""

    code = ""

    def __init__(self, cause: str, fix: str = "", place: Place | None = None) -> None:
        super().__init__(cause)
        self.fix = fix
        self.place = place


class BadValue(DagError, ValueError):
    """Where Airflow 2 raises `AirflowException` and Airflow 3 `ValueError`."""


class BadUse(DagError, RuntimeError):
    """Where Airflow 2 raises `AirflowException` and Airflow 3 `RuntimeError`."""


class Unsupported(DagError):
    """Something that Airflow has and etesian refuses, because it would not give Airflow's result."""

    code = "unsupported-feature"


class DuplicateDagId(DagError):
    code = "duplicate-dag-id"


def diagnostic(place: Place, cause: str, fix: str = "", detail: str = "", code: str = "") -> Diagnostic:
    found = {"file": place.file, "line": place.line, "cause": cause, "fix": fix, "detail": detail}
    return found | {"code": code} if code else found


def calling_frame() -> FrameType:
    """The innermost call made by a user's code."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and is_own_module(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    return frame


def calling_place() -> Place:
    frame = calling_frame()
    return Place(frame.f_code.co_filename, frame.f_lineno)


def calling_place_in(file: str) -> Place | None:
    """The innermost call made by this file."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename != file:
        frame = frame.f_back
    return Place(file, frame.f_lineno) if frame else None


def unknown_arguments(receiver: str, unknown: Iterable[str], known: Iterable[str]) -> TypeError:
    """Leaves the values out, since they may be secrets."""
    choices = list(known)
    described = []
    for name in unknown:
        near = difflib.get_close_matches(name, choices, n=1, cutoff=0.7)
        described.append(f"{name!r} (did you mean {near[0]!r}?)" if near else repr(name))
    return TypeError(f"Invalid arguments were passed to {receiver}: {', '.join(described)}")
