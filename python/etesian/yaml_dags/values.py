"""Values as the `yaml.read` request of docs/protocol.md carries them."""

from __future__ import annotations

import base64
import functools
import operator
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from etesian import timezone
from etesian.authoring.errors import DagError
from etesian.authoring.user_code import named_in_data

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "date": date.fromisoformat,
    "time": datetime.fromisoformat,
    "span": lambda text: timedelta(seconds=float(text)),
}
_FROM_TAG: dict[str, Callable[[Any], Any]] = {"python/tuple": tuple, "set": set, "binary": base64.b64decode}


class Expression(str):
    """An `__and__` or `__or__` of names, such as `(a & b)`."""


def encode(value: Any, objects: list[Any]) -> Any:
    """What YAML could not have held is added to `objects`, and crosses as its number."""
    if value is None or type(value) in (bool, str):
        return value
    if type(value) is list:
        return [encode(item, objects) for item in value]
    if isinstance(value, Mapping):
        return {"kind": "map", "inner": [[encode(key, objects), encode(item, objects)] for key, item in value.items()]}
    if type(value) in (int, float):
        return {"kind": type(value).__name__, "value": repr(value)}
    objects.append(value)
    return {"kind": "foreign", "value": str(len(objects) - 1)}


class Decoder:
    def __init__(self, find: Callable[[str], Any], objects: list[Any]) -> None:
        self._find = find
        self._objects = objects

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(item) for item in value]
        if not isinstance(value, dict):
            return value
        kind, text, inner = value["kind"], value["value"], value["inner"]
        if kind == "map":
            return self._mapping({self(key): self(item) for key, item in inner})
        if kind == "moment":
            return datetime.fromisoformat(text).astimezone(zone_named(inner[0]))
        if kind == "foreign":
            return self._objects[int(text)]
        if kind == "tagged":
            name = text.removeprefix("python/name:")
            return _FROM_TAG[text](self(inner[0])) if name == text else self._find(name)
        return _FROM_TEXT[kind](text)

    def _mapping(self, members: dict[Any, Any]) -> Any:
        if "__type__" in members:
            return named_in_data(self._find(members.pop("__type__")))(*_listed(members, "__args__"), **members)
        if "__join__" in members:
            return "".join(map(str, _listed(members, "__join__")))
        for key, sign, combine in (("__and__", " & ", operator.and_), ("__or__", " | ", operator.or_)):
            if key in members:
                parts = _listed(members, key)
                if all(isinstance(part, str) for part in parts):
                    return Expression(f"({sign.join(parts)})")
                return functools.reduce(combine, parts)
        return members


def zone_named(name: str) -> Any:
    """A name from the tz database, or an offset."""
    if name[0] in "+-":
        return timezone.parse(f"2000-01-01T00:00{name}").tzinfo
    return timezone.parse_timezone(name)


def _listed(members: dict[Any, Any], key: str) -> list[Any]:
    items = members.pop(key, [])
    if not isinstance(items, list):
        raise DagError(f"{key} has to be a list")
    return items
