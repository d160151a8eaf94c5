"""The libraries that can carry a call to another interpreter, by name. Docker's provider looks them up here."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping
from types import ModuleType

_NAMES = ("pickle", "dill", "cloudpickle")


class _Picklers(Mapping[str, ModuleType]):
    """Imports each when it is asked for, since only `pickle` is sure to be installed."""

    # A mapping's own comparison would import them all.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> ModuleType:
        if name not in _NAMES:
            raise KeyError(name)
        return importlib.import_module(name)

    def __contains__(self, name: object) -> bool:
        return name in _NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


PICKLERS = _Picklers()
