"""Secrets are hidden by the engine, which sees all of a task's output, that of its subprocesses too."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from etesian.client import engine

# What `redact` will need to know, if this process ever calls it. A later value replaces one with the same key.
_met: dict[object, tuple[Any, str | None]] = {}
_redactors: list[Callable[[Any, str | None], None]] = []


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hides text in logs from now on. Of a dict, only the members with sensitive names are hidden."""
    if not secret:
        return
    if isinstance(secret, Mapping | str | bytes | int):
        value = _as_json(secret)
        _meet(repr((value, name)), value, name)
        if engine.in_job():
            engine.request("mask", value=value, name=(name or "") if isinstance(secret, Mapping) else name)
    elif isinstance(secret, Iterable):
        for item in secret:
            mask_secret(item, name)


def note_stored(source: tuple[str, str], text: str | None, name: str) -> None:
    """For a Variable or a Connection's `extra` that came from the engine, which masks it without being asked."""
    if text:
        _meet(source, text, name)


def pass_secrets_to(redactor: Callable[[Any, str | None], None]) -> None:
    """Calls it with each value that may hold a secret, and its name: those so far, and those to come."""
    _redactors.append(redactor)
    for value, name in list(_met.values()):
        _tell(redactor, value, name)


def _meet(key: object, value: Any, name: str | None) -> None:
    _met[key] = value, name
    for redactor in _redactors:
        _tell(redactor, value, name)


def _tell(redactor: Callable[[Any, str | None], None], value: Any, name: str | None) -> None:
    redactor(value, name)
    if name and isinstance(value, str) and value.lstrip().startswith("{"):
        with contextlib.suppress(ValueError):
            redactor(json.loads(value), name)


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): _as_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(item) for item in value]
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    return value if isinstance(value, str) else None
