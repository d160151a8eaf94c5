"""Secrets are hidden by the engine, which sees all of a task's output, that of its subprocesses too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from etesian.runtime import engine


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hides text in logs from now on. Of a dict, only the members with sensitive names are hidden."""
    if not secret or not engine.in_job():
        return
    if isinstance(secret, str):
        engine.request("mask", value=secret, name=name)
    elif isinstance(secret, Mapping):
        for key, member in secret.items():
            mask_secret(member, str(key))
    elif isinstance(secret, Iterable):
        for item in secret:
            mask_secret(item, name)
