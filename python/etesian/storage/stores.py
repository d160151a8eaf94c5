"""Which file system serves a protocol and a Connection."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from typing import Any

LOCAL_PROTOCOLS = ("", "file", "local")


def _factory(scheme: str) -> Callable[..., Any] | None:
    from etesian.config import providers

    # Importing a provider's module takes seconds, so one that is named after the scheme is tried first.
    names = sorted(providers.listed("filesystems"), key=lambda name: not name.endswith(f".{scheme}"))
    modules = map(importlib.import_module, names)
    return next((module.get_fs for module in modules if scheme in module.schemes), None)


def has_fs(scheme: str) -> bool:
    return scheme in LOCAL_PROTOCOLS or _factory(scheme) is not None


def get_fs(scheme: str, conn_id: str | None = None, storage_options: Mapping[str, Any] | None = None) -> Any:
    if scheme in LOCAL_PROTOCOLS:
        return importlib.import_module("fsspec").filesystem("file", **(storage_options or {}))
    if (factory := _factory(scheme)) is None:
        raise ValueError(f"no installed provider has a file system for {scheme}://; install one, or call attach()")
    return factory(conn_id, dict(storage_options)) if storage_options else factory(conn_id)


class ObjectStore:
    def __init__(
        self, protocol: str, conn_id: str | None, fs: Any = None, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        self.protocol = protocol
        self.conn_id = conn_id
        self.storage_options = storage_options
        self._given = fs

    @functools.cached_property
    def fs(self) -> Any:
        return get_fs(self.protocol, self.conn_id, self.storage_options) if self._given is None else self._given

    def __str__(self) -> str:
        return f"{self.protocol}-{self.conn_id}" if self.conn_id else self.protocol


_attached: dict[str, ObjectStore] = {}


def attach(
    protocol: str | None = None,
    conn_id: str | None = None,
    alias: str | None = None,
    encryption_type: str | None = "",
    fs: Any = None,
    storage_options: Mapping[str, Any] | None = None,
) -> ObjectStore:
    """The first call for a protocol and Connection decides its file system."""
    if alias in _attached:
        return _attached[alias]
    if not protocol:
        raise ValueError(f"no store has the alias {alias!r}" if alias else "attach() needs a protocol or an alias")
    store = ObjectStore(protocol, conn_id, fs, storage_options)
    return _attached.setdefault(alias or str(store), store)
