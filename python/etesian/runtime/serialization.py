"""An XCom's text: JSON, in which other types are `{"__classname__", "__version__", "__data__"}` objects."""

from __future__ import annotations

import dataclasses
import datetime as dt
import importlib
import json
import re
import sys
from collections.abc import Callable
from enum import Enum
from fnmatch import fnmatch
from typing import Any, NamedTuple

from etesian import timezone
from etesian.config.configuration import conf
from etesian.values.fields import LazySequence

_CLASS, _VERSION, _DATA = "__classname__", "__version__", "__data__"


def dumps(value: Any) -> str:
    return json.dumps(serialize(value))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_revive)


def serialize(value: Any) -> Any:
    """The value in JSON's own types."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, list | LazySequence):
        return [serialize(item) for item in value]
    if isinstance(value, dict):
        if _CLASS in value:
            raise AttributeError(f"a dict in an XCom cannot have the key '{_CLASS}', which marks a stored object")
        return {str(key): serialize(member) for key, member in value.items()}
    name = "builtins.tuple" if _is_named_tuple(value) else _name(type(value))
    if codec := _CODECS.get(name):
        return {_CLASS: name, _VERSION: codec.version, _DATA: serialize(codec.write(value))}
    if isinstance(value, str | int | float):
        return value.value if isinstance(value, Enum) else value
    # Our own modules may be rearranged, and a stored name has to last.
    if name.startswith("etesian."):
        raise TypeError(f"cannot serialize object of type {type(value).__name__} as an XCom. Pass what you need of it")
    return {_CLASS: name, _VERSION: getattr(value, _VERSION, 0), _DATA: serialize(_members(value))}


def deserialize(stored: Any) -> Any:
    """The value that `serialize` was given."""
    return loads(json.dumps(stored))


def _is_named_tuple(value: Any) -> bool:
    """Airflow takes a MagicMock for an empty one, so in tests a task can return what a mocked hook gave it."""
    return (isinstance(value, tuple) or hasattr(type(value), "mock_add_spec")) and hasattr(value, "_fields")


def _members(value: Any) -> Any:
    kind = type(value)
    if hasattr(kind, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(kind, "serialize"):
        return value.serialize()
    if dataclasses.is_dataclass(kind):
        return dataclasses.asdict(value)
    if hasattr(kind, "__attrs_attrs__"):
        return {field.name: getattr(value, field.name) for field in kind.__attrs_attrs__ if field.init}
    raise TypeError(
        f"cannot serialize object of type {_name(kind)} as an XCom. Use JSON's types, a tuple, set, date, Decimal or "
        "dataclass, or give the class serialize() and deserialize() methods"
    )


def _revive(stored: Any) -> Any:
    if _CLASS not in stored or _VERSION not in stored:
        return stored
    name, version, data = stored[_CLASS], stored[_VERSION], stored.get(_DATA)
    if codec := _CODECS.get(name):
        return codec.read(_find_class(name), data)
    _check_allowed(name)
    kind = _find_class(name)
    if hasattr(kind, "model_validate"):
        return kind.model_validate(data)
    if hasattr(kind, "deserialize"):
        return kind.deserialize(data, version)
    if not dataclasses.is_dataclass(kind) and not hasattr(kind, "__attrs_attrs__"):
        raise TypeError(f"an XCom holds a {name}, but that class has no deserialize(data, version) method")
    if version > getattr(kind, _VERSION, 0):
        raise TypeError(f"an XCom holds version {version} of {name}, which is newer than the class")
    return kind(**data)


def _check_allowed(name: str) -> None:
    """Reading an XCom imports its class and runs its code, so only listed classes are read."""
    globs = conf.get("core", "allowed_deserialization_classes", fallback="airflow.*").split()
    patterns = conf.get("core", "allowed_deserialization_classes_regexp", fallback="").split()
    if not any(fnmatch(name, glob) for glob in globs) and not any(re.match(pattern, name) for pattern in patterns):
        raise ImportError(f"an XCom holds a {name}. To read it, add that to [core] allowed_deserialization_classes")


def _name(kind: type) -> str:
    return vars(kind).get("_name_in_xcoms") or f"{kind.__module__}.{kind.__name__}"


def _find_class(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(sys.modules.get(module) or importlib.import_module(module), attribute)


def _write_zone(zone: Any) -> str | int:
    """Its name, or else its offset in seconds."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or int(zone.utcoffset(None).total_seconds()) or "UTC"


def _read_zone(kind: Any, data: str | int) -> Any:
    return kind(data) if kind.__name__ == "ZoneInfo" else timezone.parse_timezone(data)


def _write_datetime(value: dt.datetime) -> dict[str, Any]:
    zone = None
    if value.tzinfo is not None:
        # Some zones, such as dateutil's, have neither a name nor a single offset.
        named = hasattr(value.tzinfo, "key") or hasattr(value.tzinfo, "zone")
        own = value.tzinfo if named else dt.timezone(value.utcoffset() or dt.timedelta())
        kind = _name(type(own))
        zone = (_write_zone(own), kind if kind in _CODECS else "pendulum.tz.timezone.Timezone", 1, True)
    return {"timestamp": value.timestamp(), "tz": zone}


def _read_datetime(kind: Any, data: dict[str, Any]) -> Any:
    zone = data["tz"] and _CODECS[data["tz"][1]].read(_find_class(data["tz"][1]), data["tz"][0])
    return kind.fromtimestamp(data["timestamp"], zone)


def _write_decimal(value: Any) -> int | float | str:
    """A number, as Airflow writes it, unless that would lose digits."""
    if value.is_finite() and value.as_tuple().exponent >= 0:
        return int(value)
    return float(value) if type(value)(str(float(value))) == value else str(value)


def _write_frame(frame: Any) -> str:
    return str(frame.to_parquet().hex())


def _read_frame(_: Any, data: str) -> Any:
    import io

    return importlib.import_module("pandas").read_parquet(io.BytesIO(bytes.fromhex(data)))


class _Codec(NamedTuple):
    version: int
    write: Callable[[Any], Any]
    read: Callable[[Any, Any], Any] = lambda kind, data: kind(data)


_NUMPY_SCALARS = (
    "bool",
    "bool_",
    "float16",
    "float32",
    "float64",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)

_CODECS = {
    name: codec
    for names, codec in (
        (("builtins.tuple", "builtins.set", "builtins.frozenset"), _Codec(1, list)),
        (("datetime.datetime", "pendulum.datetime.DateTime"), _Codec(2, _write_datetime, _read_datetime)),
        (
            ("datetime.date", "pendulum.date.Date"),
            _Codec(2, lambda day: day.isoformat(), lambda kind, data: kind.fromisoformat(data)),
        ),
        (("datetime.timedelta",), _Codec(2, dt.timedelta.total_seconds, lambda kind, data: kind(seconds=data))),
        (
            ("zoneinfo.ZoneInfo", "pendulum.tz.timezone.Timezone", "pendulum.tz.timezone.FixedTimezone"),
            _Codec(1, _write_zone, _read_zone),
        ),
        (("decimal.Decimal",), _Codec(1, _write_decimal, lambda kind, data: kind(str(data)))),
        (tuple(f"numpy.{name}" for name in _NUMPY_SCALARS), _Codec(1, lambda number: number.item())),
        (("pandas.core.frame.DataFrame", "pandas.DataFrame"), _Codec(1, _write_frame, _read_frame)),
    )
    for name in names
}
