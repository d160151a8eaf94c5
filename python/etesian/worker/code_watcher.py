"""Holds users' code to the allow-list: what it takes from libraries, and what it changes in them.

Users' code is every module that is not installed, and every installed one that we don't know.
"""

from __future__ import annotations

import builtins
import enum
import functools
import os
import sys
import types
from collections.abc import Callable
from typing import Any

from etesian.worker import allow_list, rewriting

_CONTAINERS = (dict, list, set)
_DATA = frozenset((type(None), bool, int, float, complex, str, bytes, tuple, frozenset, range, *_CONTAINERS))
_SLOTS = (types.MethodDescriptorType, types.WrapperDescriptorType, types.MethodWrapperType)
_CACHED = type(functools.cache(len))
_HEAP_TYPE = 1 << 9
# Reading one of these gives the means to change its owner.
_INNARDS = frozenset(("__dict__", "__globals__", "__kwdefaults__", "__closure__", "__setattr__", "__delattr__"))


class SelfWatching:
    """A stand-in for a function, which reports its own calls."""


class CodeWatcher:
    def __init__(self, on_unknown: Callable[[str], None], is_needed: Callable[[], bool]) -> None:
        self.modules: set[str] = set()
        """The names of users' modules."""
        self.files: set[str] = set()
        self._on_unknown = on_unknown
        self._is_needed = is_needed
        self._is_inspecting = False
        self._replacements = {id(getattr): self._getattr, id(setattr): self._setattr, id(delattr): self._delattr}
        # What has been looked at, by id. Holding it keeps the id from being used again.
        self._seen: dict[int, object] = {}
        self._settled: set[tuple[type, str]] = set()
        self._borrowed: dict[int, tuple[str, object, list[object]]] = {}
        hooks = {rewriting.USE: self.use, rewriting.READ: self._read, rewriting.WRITE: self._write}
        vars(builtins).update(hooks, **{rewriting.IMPORTED: self._imported})

    def compile(self, source: bytes, file: str, name: str) -> types.CodeType:
        self.modules.add(name)
        self.files.add(file)
        if self._is_needed():
            try:
                return rewriting.compile_watched(source, file)
            except RecursionError:
                self._on_unknown(f"an expression of {name}")
        return compile(source, file, "exec", dont_inherit=True)

    def finish(self) -> None:
        for name, container, contents in self._borrowed.values():
            now = _contents(container)
            if len(now) != len(contents) or any(one is not other for one, other in zip(now, contents, strict=True)):
                self._on_unknown(f"a change of {name}")

    def use(self, value: Any) -> Any:
        try:
            return value if type(value) in _DATA or id(value) in self._seen else self._look_at(value)
        except Exception:
            return self._give_up(value)

    def _read(self, owner: Any, name: str) -> Any:
        try:
            kind = type(owner)
            if kind not in _DATA and (kind, name) not in self._settled:
                self._inspect(self._look_at_read, owner, name)
        except Exception:
            self._give_up(owner)
        return owner

    def _write(self, owner: Any, name: str) -> Any:
        try:
            self._inspect(self._look_at_write, owner, name)
        except Exception:
            self._give_up(owner)
        return owner

    def _inspect(self, look: Callable[[Any, str], None], owner: Any, name: str) -> None:
        """Looking at a proxy runs its watched code, which would have us look at it again, without end."""
        if self._is_inspecting:
            self._on_unknown("an object that runs code when it is looked at")
            return
        self._is_inspecting = True
        try:
            look(owner, name)
        finally:
            self._is_inspecting = False

    def _give_up(self, value: Any) -> Any:
        """A proxy or a metaclass can break any assumption about objects, which must not fail the user's code."""
        self._on_unknown(f"an object of the class {type(value).__name__}")
        return value

    def _look_at(self, value: Any) -> Any:
        kind = type(value)
        if kind is types.BuiltinFunctionType:
            if id(value) in self._replacements:
                return self._replacements[id(value)]
            self._check_builtin(value)
        elif kind is types.MethodType:
            self.use(value.__func__)
        elif kind is types.FunctionType:
            self._seen[id(value)] = value
            if value.__code__.co_filename not in self.files:
                self._check(value.__module__, value.__qualname__)
        elif issubclass(kind, type):
            self._seen[id(value)] = value
            if not (_is_part_of_python(value) or issubclass(value, BaseException | enum.Enum | SelfWatching)):
                self._check(value.__module__, value.__qualname__, is_class=True)
        elif kind in _SLOTS:
            self._check_method(value.__objclass__, value.__name__)
        elif kind is _CACHED or kind is functools.partial:
            self.use(value.__wrapped__ if kind is _CACHED else value.func)
        elif id(kind) not in self._seen and not issubclass(kind, types.ModuleType):
            self.use(kind)
        return value

    def _check(self, module: object, name: str, is_class: bool = False) -> None:
        if module not in self.modules and module != __name__ and not allow_list.is_listed(str(module), name, is_class):
            self._on_unknown(f"{module}.{name}")

    def _check_builtin(self, function: Any) -> None:
        owner = function.__self__
        if owner is None or type(owner) is types.ModuleType:
            self._seen[id(function)] = function
            self._check(function.__module__ or "builtins", function.__qualname__)
        elif type(owner) not in _DATA:
            kinds = (*owner.__mro__, type(owner)) if issubclass(type(owner), type) else type(owner).__mro__
            self._check_method(_definer(kinds, function.__name__) or type(owner), function.__name__)

    def _check_method(self, kind: type, name: str) -> None:
        if not _is_part_of_python(kind):
            self._check(kind.__module__, f"{kind.__qualname__}.{name}")

    def _look_at_read(self, owner: Any, name: str) -> None:
        if name in _INNARDS:
            self._look_at_write(owner, name)
            return
        self.use(owner)
        if type(owner) is os.stat_result and name.startswith("st_atime"):
            self._on_unknown("the time at which a file was last read")
        self._borrow_member(owner, name)

    def _look_at_write(self, owner: Any, name: str) -> None:
        self.use(owner)
        kind = type(owner)
        self._borrow_member(owner, name)
        if not self._is_users(owner) and not (allow_list.makes_records(kind.__module__) and _is_field(owner, name)):
            holder = getattr(owner, "__name__", None) if _is_definition(owner) else kind.__name__
            self._on_unknown(f"a change of {holder}.{name}")

    def _is_users(self, owner: Any) -> bool:
        if issubclass(type(owner), types.ModuleType):
            return owner.__name__ in self.modules
        if type(owner) is types.FunctionType and owner.__code__.co_filename in self.files:
            return True
        return (owner if _is_definition(owner) else type(owner)).__module__ in self.modules

    def _borrow_member(self, owner: Any, name: str) -> None:
        kind = type(owner)
        is_class = issubclass(kind, type)
        definer = _definer(owner.__mro__ if is_class else kind.__mro__, name)
        if definer and definer.__module__ not in self.modules:
            self._borrow(name, vars(definer)[name])
        if is_class:
            return
        is_record = kind.__module__ in self.modules or allow_list.makes_records(kind.__module__)
        if is_record and not _is_definition(owner):
            self._settled.add((kind, name))
        elif kind.__dictoffset__ and not self._is_users(owner):
            self._borrow(name, object.__getattribute__(owner, "__dict__").get(name))

    def _borrow(self, name: str, value: object) -> None:
        """A library's list or dict may be read, but must be left as it was. `sys.path` only steers later imports."""
        if issubclass(type(value), _CONTAINERS) and id(value) not in self._borrowed and value is not sys.path:
            self._borrowed[id(value)] = name, value, _contents(value)

    def _imported(self, module: str, names: tuple[str, ...]) -> None:
        if module not in self.modules:
            members = getattr(sys.modules.get(module), "__dict__", {})
            for name in [name for name in members if name[0] != "_"] if names == ("*",) else names:
                self._borrow(name, members.get(name))

    def _getattr(self, owner: Any, name: str, /, *default: Any) -> Any:
        return self.use(getattr(self._read(owner, name), name, *default))

    def _setattr(self, owner: Any, name: str, value: Any, /) -> None:
        setattr(self._write(owner, name), name, value)

    def _delattr(self, owner: Any, name: str, /) -> None:
        delattr(self._write(owner, name), name)


def _is_part_of_python(kind: type) -> bool:
    """An extension's class that names no module claims to be built in too."""
    return kind.__module__ == "builtins" and not kind.__flags__ & _HEAP_TYPE


def _is_definition(value: object) -> bool:
    return issubclass(type(value), type | types.FunctionType | types.ModuleType)


def _definer(kinds: tuple[type, ...], name: str) -> type | None:
    return next((kind for kind in kinds if name in vars(kind)), None)


def _is_field(owner: object, name: str) -> bool:
    """Whether assigning to it sets data, and replaces no behaviour."""
    if _is_definition(owner) or name in _INNARDS:
        return False
    member = getattr(type(owner), name, None)
    return not (callable(member) or isinstance(member, functools.cached_property))


def _contents(container: Any, depth: int = 3) -> list[object]:
    items = [*container, *container.values()] if issubclass(type(container), dict) else list(container)
    inner = [item for item in items if issubclass(type(item), _CONTAINERS)] if depth > 1 else []
    return items + [each for item in inner for each in _contents(item, depth - 1)]
