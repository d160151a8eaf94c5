"""Finds the classes and functions that a YAML file names."""

from __future__ import annotations

import difflib
import functools
import importlib
import importlib.util
import os
import sys
import zlib
from collections.abc import Iterable
from importlib.machinery import PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from etesian.authoring.errors import DagError
from etesian.authoring.user_code import compile_module


def nearest(name: str, known: Iterable[str]) -> str:
    found = difflib.get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"did you mean {found[0]!r}?" if found else ""


class Finder:
    """`modules` are those in which it has found something."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}

    def by_path(self, path: Any) -> Any:
        """`package.module.name`, or an attribute of that."""
        if not isinstance(path, str) or "." not in path:
            raise DagError(f"{path!r} is not an import path", "write it as module.name")
        holder, _, name = path.rpartition(".")
        try:
            module = self.modules[holder] = importlib.import_module(holder)
        except ModuleNotFoundError as error:
            parent, _, attribute = holder.rpartition(".")
            if error.name != holder or not hasattr(sys.modules.get(parent), attribute):
                raise
            return _member(self.by_path(holder), holder, name)
        return _member(module, holder, name)

    def in_file(self, file: str, name: str) -> Any:
        if not os.path.isfile(file):
            hint = "set the variable in etesian's environment" if "$" in file else "check the path"
            raise DagError(f"there is no file {file}", hint)
        module = self.modules[file] = _module_at(file)
        return _member(module, file, name)

    def callback(self, given: Any) -> Any:
        """An import path, a mapping with `callback` and its arguments, or a list of those."""
        if isinstance(given, list):
            return [self.callback(each) for each in given]
        if given is None or callable(given):
            return given
        if not isinstance(given, dict):
            return self.by_path(given)
        if "callback" not in given:
            raise DagError("a callback's mapping has no key 'callback'", "give the function's import path in it")
        arguments = dict(given)
        target = arguments.pop("callback")
        target = target if callable(target) else self.by_path(target)
        return target(**arguments) if hasattr(target, "notify") else functools.partial(target, **arguments)

    def macros(self, given: Any) -> Any:
        """Each text in a mapping, however deep, is an import path."""
        if isinstance(given, dict):
            return {name: self.macros(value) for name, value in given.items()}
        return self.by_path(given) if isinstance(given, str) else given


def _member(holder: object, holder_name: str, name: str) -> Any:
    if not hasattr(holder, name):
        raise DagError(f"{holder_name} has no {name!r}", nearest(name, dir(holder)))
    return getattr(holder, name)


def _module_at(file: str) -> ModuleType:
    """Under its own name if an import of that would find it, so that it is not executed twice."""
    stem = os.path.splitext(os.path.basename(file))[0]
    found = None if "." in stem else PathFinder.find_spec(stem)
    if found and found.origin and os.path.samefile(found.origin, file):
        return importlib.import_module(stem)
    name = f"yaml_file_{zlib.crc32(os.fsencode(file)):08x}_{stem.replace('.', '_')}"
    if name not in sys.modules:
        loader = SourceFileLoader(name, file)
        spec = importlib.util.spec_from_file_location(name, file, loader=loader)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile_module(loader.get_data(file), file, name), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
