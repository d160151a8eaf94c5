"""The text of what crosses a deferral: a trigger's arguments, its event, and the arguments of the next method."""

from __future__ import annotations

import base64
import datetime as dt
import json
import logging
import sys
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from etesian.runtime import serialization

_KIND = "__etesian_kind__"


def dumps(value: Any) -> str:
    return json.dumps(_write(value))


def loads(text: str) -> Any:
    return _read(json.loads(text))


def as_json(value: Any) -> Any:
    """For an asset event's extra, which holds JSON's own types only."""

    def plain(other: Any) -> Any:
        if isinstance(other, set | frozenset):
            return list(other)
        return other.isoformat() if isinstance(other, dt.date) else str(other)

    return json.loads(json.dumps(value, default=plain))


def _write(value: Any) -> Any:
    if isinstance(value, Enum):
        return _write(value.value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_write(item) for item in value]
    if isinstance(value, Mapping):
        members = {str(key): _write(member) for key, member in value.items()}
        return {_KIND: "dict", "data": list(members.items())} if _KIND in members else members
    for kind in (tuple, set, frozenset):
        if isinstance(value, kind):
            items = [_write(item) for item in value]
            # A watcher is known by this text, which must not follow the order of a set.
            return {_KIND: kind.__name__, "data": items if kind is tuple else sorted(items, key=json.dumps)}
    return _write_object(value)


def _write_object(value: Any) -> Any:
    if isinstance(value, bytes):
        return {_KIND: "bytes", "data": base64.b64encode(value).decode()}
    if isinstance(value, dt.timedelta):
        value = dt.timedelta(seconds=value.total_seconds())
    if type(value).__name__ == "V1Pod":
        return {_KIND: "pod", "data": sys.modules["kubernetes.client"].ApiClient().sanitize_for_serialization(value)}
    try:
        return {_KIND: "xcom", "data": serialization.dumps(value)}
    except TypeError:
        if not isinstance(value, UUID | PurePath):
            logging.getLogger("airflow.task").warning(
                "A %s cannot be kept over a deferral, so as in Airflow its str() is", type(value).__name__
            )
        return str(value)


def _read(stored: Any) -> Any:
    if isinstance(stored, list):
        return [_read(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if _KIND not in stored:
        return {key: _read(member) for key, member in stored.items()}
    kind, data = stored[_KIND], stored["data"]
    if kind == "xcom":
        return serialization.loads(data)
    if kind == "bytes":
        return base64.b64decode(data)
    if kind == "pod":
        from etesian.utils.module_loading import import_string

        return import_string("airflow.providers.cncf.kubernetes.pod_generator.PodGenerator").deserialize_model_dict(
            data
        )
    return {"dict": dict, "tuple": tuple, "set": set, "frozenset": frozenset}[kind](_read(data))
