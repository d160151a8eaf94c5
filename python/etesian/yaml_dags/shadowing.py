"""etesian's `dagfactory` comes first on the path, but a team may have a module of its own by that name."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import PathFinder

import etesian


def yield_to_users_module(name: str) -> None:
    """Makes the import in progress give the user's module, if there is one. A copy of dag-factory is not theirs."""
    spec = PathFinder.find_spec(name, [folder for folder in sys.path if folder != etesian.COMPAT_FOLDER])
    if spec is None or spec.loader is None:
        return
    if PathFinder.find_spec(f"{name}.dagbuilder", spec.submodule_search_locations or []):
        return
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
