"""Turns the keys of a DAG, a group or a task into Python's arguments."""

from __future__ import annotations

import os
from collections.abc import Callable, Container
from typing import Any, TypeVar

from etesian.authoring.errors import DagError, Place
from etesian.yaml_dags.callables import Finder
from etesian.yaml_dags.values import Decoder

Result = TypeVar("Result")
# An element of the answer to `yaml.read`. Each has `name`, `file` and `line`.
Part = dict[str, Any]

_CALLBACKS = (*(f"on_{event}" for event in ("execute", "success", "failure", "retry", "skipped")), "sla_miss")
_CALL = compile("action()", "", "eval")


def place_of(part: Part) -> Place:
    return Place(part["file"], part["line"])


class Scope:
    """What the parts of one DAG share while it is built."""

    def __init__(self, objects: list[Any]) -> None:
        self.finder = Finder()
        self.decode = Decoder(self.finder.by_path, objects)
        self.globals: dict[str, Any] = {"__name__": "yaml_file"}

    def at(self, place: Place, action: Callable[[], Result]) -> Result:
        """Calls `action` from a frame that has this place, as if the YAML file were a module.

        So tasks, tracebacks and the signs of a dialect get their file and line as they do in a Python file.
        """
        code = _CALL.replace(co_filename=place.file, co_firstlineno=place.line)
        result: Result = eval(code, self.globals, {"action": action})
        return result


class Arguments:
    """`values` by name. A name in `as_written` has a meaning of the user's own, so its value is not converted."""

    def __init__(self, parts: list[Part], scope: Scope, as_written: Container[str] = ()) -> None:
        self._scope = scope
        self.places = {part["name"]: place_of(part) for part in parts}
        self.values: dict[str, Any] = {}
        for part in parts:
            name = part["name"]
            self.values[name] = part.get("written", part["value"]) if name in as_written else part["value"]
            self.convert(name, scope.decode)

    def convert(self, name: str, conversion: Callable[[Any], Any]) -> None:
        if self.values.get(name) is not None:
            self.values[name] = self._scope.at(self.places[name], lambda: conversion(self.values[name]))

    def convert_with_folder(self, name: str, conversion: Callable[[Any, str], Any]) -> None:
        """A relative path starts at the file that gives it."""
        self.convert(name, lambda value: conversion(value, os.path.dirname(self.places[name].file)))

    def rename(self, old: str, new: str) -> None:
        if old in self.values:
            self.values[new], self.places[new] = self.values.pop(old), self.places[old]

    def load_function(self, stem: str, name: str | None = None) -> None:
        """Replaces `STEM_name` and `STEM_file` with that function."""
        function_key, file_key = f"{stem}_name", f"{stem}_file"
        given = [key for key in (function_key, file_key) if self.values.get(key) is not None]
        function = self.values.pop(function_key, None)
        if len(given) == 1:
            raise DagError(f"{function_key} and {file_key} go together", "give both", self.places[given[0]])
        if not given:
            self.values.pop(file_key, None)
            return
        self.convert_with_folder(
            file_key, lambda file, folder: self._scope.finder.in_file(os.path.join(folder, file), str(function))
        )
        self.rename(file_key, name or stem)

    def load_callbacks(self) -> None:
        for event in _CALLBACKS:
            self.convert(f"{event}_callback", self._scope.finder.callback)
            self.load_function(f"{event}_callback")
