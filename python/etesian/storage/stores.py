"""Which file system serves a protocol and a Connection."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from typing import Any

from etesian.utils.module_loading import qualname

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
    __version__ = 1
    _name_in_xcoms = "airflow.sdk.io.store.ObjectStore"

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

    @property
    def fsid(self) -> str:
        """The same in every process, for the same file system."""
        try:
            return str(self.fs.fsid)
        except NotImplementedError:
            return f"{self.fs.protocol}-{self.conn_id or 'env'}"

    def serialize(self) -> dict[str, Any]:
        return {
            "protocol": self.protocol,
            "conn_id": self.conn_id,
            "filesystem": qualname(self.fs),
            "storage_options": self.storage_options,
        }

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> ObjectStore:
        store = cls(data["protocol"], data["conn_id"])
        if str(store) not in _STORE_CACHE and not has_fs(store.protocol):
            raise ValueError(f"nothing here serves {store.protocol}://; call attach() with a {data['filesystem']}")
        return attach(store.protocol, store.conn_id, storage_options=data["storage_options"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectStore) and self.conn_id == other.conn_id and bool(self.fs == other.fs)

    def __hash__(self) -> int:
        return hash(self.conn_id)

    def __str__(self) -> str:
        return f"{self.protocol}-{self.conn_id}" if self.conn_id else self.protocol


# Tests clear it by this name.
_STORE_CACHE: dict[str, ObjectStore] = {}


def attach(
    protocol: str | None = None,
    conn_id: str | None = None,
    alias: str | None = None,
    encryption_type: str | None = "",
    fs: Any = None,
    storage_options: Mapping[str, Any] | None = None,
) -> ObjectStore:
    """The first call for a protocol and Connection decides its file system."""
    if alias in _STORE_CACHE:
        return _STORE_CACHE[alias]
    if not protocol:
        raise ValueError(f"no store has the alias {alias!r}" if alias else "attach() needs a protocol or an alias")
    store = ObjectStore(protocol, conn_id, fs, storage_options)
    return _STORE_CACHE.setdefault(alias or str(store), store)
