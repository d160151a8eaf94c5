"""Between an XCom's value and its stored text: JSON, unless a backend or pickling is switched on."""

from __future__ import annotations

import json
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from etesian import dialect as dialects
from etesian.config.configuration import conf
from etesian.exceptions import AirflowConfigException, AirflowException
from etesian.runtime import serialization
from etesian.runtime.context import running_dialect
from etesian.values.fields import LazySequence

# An XCom's `key`, `dag_id`, `run_id`, `task_id` and `map_index`, as far as they are known.
Place = Mapping[str, Any]

# src/config/xcom_backend.hpp has the same ending.
_NO_BACKEND = ".xcom.BaseXCom"
# The engine itself reads or writes these, so they are always JSON.
_ENGINE_KEYS = ("skipmixin_key", "external_run_ids", "_link_")
# etesian reads and writes the rows itself, so a backend's own version of one of these would be passed over.
_NOT_CALLED = ("set", "get_one", "get_all", "get_many", "get_value")


class XComSerializer:
    """The part of BaseXCom that a backend overrides."""

    @staticmethod
    def serialize_value(value: Any, **place: object) -> Any:
        if _pickles() and not is_json(value):
            import pickle

            return pickle.dumps(list(value) if isinstance(value, LazySequence) else value)
        return serialization.dumps(value).encode() if _deals_in_bytes() else serialization.serialize(value)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        stored = result.value
        if not isinstance(stored, bytes):
            return serialization.loads(json.dumps(stored, default=serialization.serialize))
        if not stored.startswith(b"\x80"):
            return serialization.loads(stored.decode())
        if not _pickling_is_on():
            raise AirflowException("this XCom is a pickle. To read it, set [core] enable_xcom_pickling = True")
        import pickle

        return pickle.loads(stored)

    def orm_deserialize_value(self) -> Any:
        return XComSerializer.deserialize_value(self)

    @staticmethod
    def purge(xcom: Any, *args: Any) -> None:
        """A backend deletes here what it has stored elsewhere."""


def backend() -> Any:
    """The class that `[core] xcom_backend` names, or None for the default."""
    name = conf.get("core", "xcom_backend", fallback="")
    if not name or (name.startswith("airflow.") and name.endswith(_NO_BACKEND)):
        return None
    chosen = conf.getimport("core", "xcom_backend")
    if not isinstance(chosen, type) or not issubclass(chosen, XComSerializer):
        raise TypeError(f"[core] xcom_backend is {name}, which is not a subclass of BaseXCom")
    own = [vars(each) for each in chosen.__mro__ if not dialects.is_own_module(each.__module__)]
    if method := next((each for each in _NOT_CALLED if any(each in members for members in own)), None):
        raise AirflowConfigException(
            f"[core] xcom_backend is {name}, which overrides {method}(), and etesian would not call that. "
            "Do its work in serialize_value() or deserialize_value()"
        )
    return chosen


def to_text(value: Any, place: Place) -> str:
    chosen = _backend_for(place)
    if chosen is None and not _pickles():
        return serialization.dumps(value)
    stored = serialize_with(chosen or XComSerializer, value, place)
    return text_of_bytes(stored) if isinstance(stored, bytes) else json.dumps(stored, default=serialization.serialize)


def from_text(text: str, place: Place) -> Any:
    chosen = _backend_for(place)
    if chosen is None:
        return without_backend(text)
    stored = _bytes_in(text) or (text.encode() if _deals_in_bytes() else json.loads(text))
    return chosen.deserialize_value(SimpleNamespace(**place, value=stored))


def without_backend(text: str) -> Any:
    """With a backend this is what it stored, such as a URL, and not what the task pushed."""
    stored = _bytes_in(text)
    return XComSerializer.deserialize_value(SimpleNamespace(value=stored)) if stored else serialization.loads(text)


def purge(text: str, place: Place) -> None:
    if chosen := _backend_for(place):
        import inspect

        # Airflow 2 passes a session too.
        parameters = inspect.signature(chosen.purge).parameters.values()
        required = [each for each in parameters if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
        stored = SimpleNamespace(**place, value=without_backend(text))
        chosen.purge(stored, *[None] * (len(required) - 1))


def serialize_with(chosen: Any, value: Any, place: Place) -> Any:
    """A backend from before Airflow 2.3 takes only the value."""
    import inspect

    parameters = inspect.signature(chosen.serialize_value).parameters
    takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    value = list(value) if isinstance(value, LazySequence) else value
    return chosen.serialize_value(value, **{name: place[name] for name in place if takes_all or name in parameters})


_BYTES = '{"__classname__": "etesian.bytes", "__version__": 1, "__data__": "'


def text_of_bytes(stored: bytes) -> str:
    """Bytes that are no JSON, such as a pickle, are wrapped in some, since everything else reads an XCom as JSON."""
    import base64

    try:
        json.loads(text := stored.decode())
    except ValueError:
        return f'{_BYTES}{base64.b64encode(stored).decode()}"}}'
    return text


def _bytes_in(text: str) -> bytes | None:
    if not text.startswith(_BYTES):
        return None
    import base64

    return base64.b64decode(json.loads(text)["__data__"])


def _backend_for(place: Place) -> Any:
    return None if (place.get("key") or "").startswith(_ENGINE_KEYS) else backend()


def _deals_in_bytes() -> bool:
    return bool(dialects.switch("xcoms_are_stored_as_bytes", running_dialect() or 3))


def _pickling_is_on() -> bool:
    return conf.getboolean("core", "enable_xcom_pickling", fallback=False)


def _pickles() -> bool:
    return running_dialect() != 3 and _pickling_is_on()


def is_json(value: Any) -> bool:
    """Such a value comes back the same without a pickle, and so templates and the UI can read it."""
    if type(value) is dict:
        return all(type(key) is str and key != "__classname__" and is_json(each) for key, each in value.items())
    if type(value) is list:
        return all(map(is_json, value))
    return value is None or type(value) in (str, int, float, bool)
