"""Lets a test patch what an operator uses, under the path that Airflow has for it."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any


class _Front(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if behind := _behind[self.__name__].get(name):
            setattr(behind, name, value)


# By compat module and name, the module whose code reads that name.
_behind: dict[str, dict[str, ModuleType]] = {}


def share_names(front: str, behind: str, names: str) -> None:
    """Gives the compat module `front` these globals of the module `behind`, which then follow what is set on it."""
    module, source = sys.modules[front], sys.modules[behind]
    for name in names.split():
        vars(module)[name] = getattr(source, name)
        _behind.setdefault(front, {})[name] = source
    module.__class__ = _Front
