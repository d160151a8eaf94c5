"""Secrets are hidden by the engine, which sees all of a task's output, that of its subprocesses too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from etesian.client import engine


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hides text in logs from now on. Of a dict, only the members with sensitive names are hidden."""
    if not secret or not engine.in_job():
        return
    if isinstance(secret, Mapping):
        engine.request("mask", value=_as_json(secret), name=name or "")
    elif isinstance(secret, str | bytes | int):
        engine.request("mask", value=_as_json(secret), name=name)
    elif isinstance(secret, Iterable):
        for item in secret:
            mask_secret(item, name)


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
