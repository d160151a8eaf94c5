"""Pickling `dag`, `task` and their like for another Python, which has neither the DAG file nor its imports."""

from __future__ import annotations

import importlib
import io
import pickle
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from etesian.config.configuration import conf
from etesian.utils.other_python import PROTOCOL

_ON_BOTH_SIDES = ("etesian", "builtins", "copyreg", "importlib")


class LeftBehind:
    """Stands for a value that could not come along, such as another task's function."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __repr__(self) -> str:
        return f"<{self._what}, which stayed in the task's own Python>"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(f"{self!r} cannot be called")


def _is_shared(named: Any) -> bool:
    package = str(named.__module__).partition(".")[0]
    return package in _ON_BOTH_SIDES and "<" not in named.__qualname__


def _settings() -> Any:
    return conf


def _value(pickled: bytes | None, what: str) -> Any:
    try:
        return LeftBehind(what) if pickled is None else pickle.loads(pickled)
    except Exception:  # unpickling runs any library's code
        return LeftBehind(what)


def _class(module: str, name: str, bases: tuple[type, ...]) -> Any:
    """The class itself, or else one with its name and what it inherits."""
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError):
        return type(name, bases, {"__module__": module})


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if value is conf:
            return _settings, ()
        if isinstance(value, ModuleType) and value.__name__.startswith("etesian."):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, type) and _has_our_base(value):
            is_importable = _is_shared(value) and _is_at_its_name(value)
            return NotImplemented if is_importable else (_class, (value.__module__, value.__name__, value.__bases__))
        if isinstance(value, type | FunctionType) and _is_shared(value) and _is_at_its_name(value):
            return NotImplemented
        if not isinstance(value, type) and _has_our_base(type(value)):
            return NotImplemented
        # Anything else goes in a pickle of its own, so that its failure on either side costs only that value.
        what = getattr(value, "__qualname__", None) if callable(value) else None
        try:
            pickled = pickle.dumps(value, PROTOCOL)
        except Exception:
            pickled = None
        return _value, (pickled, str(what or type(value).__name__))


def _has_our_base(kind: type) -> bool:
    return any(base.__module__.startswith("etesian.") for base in kind.__mro__)


def _is_at_its_name(named: Any) -> bool:
    return getattr(importlib.import_module(named.__module__), named.__qualname__, None) is named


def dumps(objects: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    _Pickler(file, PROTOCOL).dump(objects)
    return file.getvalue()
