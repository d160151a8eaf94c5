"""The source of users' modules, and what a task is made of."""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from etesian.authoring.source_signs import source_of
from etesian.dialect import is_own_module

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


def is_users(module_globals: dict[str, Any]) -> bool:
    name, file = module_globals.get("__name__") or "", module_globals.get("__file__") or ""
    if is_own_module(name) or name.partition(".")[0] in sys.stdlib_module_names:
        return False
    return file.endswith(".py") and (name.startswith("unusual_prefix_") or "-packages/" not in file)


def sources_of(dag: DAG) -> tuple[bytes, ...]:
    """The DAG's file, and the users' modules that were first imported by it."""
    later: list[ModuleType] = []
    for module in reversed(sys.modules.values()):
        # Asking a lazy module anything would import it.
        if type(module) is ModuleType:
            later.append(module)
            if vars(module).get("__file__") == dag.fileloc:
                return _users_sources(tuple(later))
    return ()


@functools.lru_cache(maxsize=8)
def _users_sources(modules: tuple[ModuleType, ...]) -> tuple[bytes, ...]:
    return tuple(source_of(vars(module)) for module in reversed(modules) if is_users(vars(module)))


@functools.cache
def lineage(kind: type) -> frozenset[str]:
    """The names of a class and its bases, by which it is recognised without importing every operator."""
    return frozenset(base.__name__ for base in kind.__mro__ if is_own_module(base.__module__))


@functools.cache
def overrides(kind: type, *methods: str) -> bool:
    """Whether a user's class or a provider's defines one of these."""
    others = (base for base in kind.__mro__ if not base.__module__.startswith("etesian."))
    return any(not vars(base).keys().isdisjoint(methods) for base in others)


def argument(task: BaseOperator, name: str, default: Any = None) -> Any:
    """A mapped task has only what `partial` was given."""
    if task.is_mapped:
        return vars(task)["partial_kwargs"].get(name, default)
    return getattr(task, name, default)
