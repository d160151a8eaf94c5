"""Makes a constructor's `warnings.warn(..., stacklevel=2)` name the line that made the task.

Between the two are the frames that fill in default_args. A suite's `filterwarnings` goes by the module that is named.
"""

from __future__ import annotations

import sys
import warnings
from typing import Any

from etesian.client import engine

_IN_BETWEEN = "etesian.authoring.defaults"


class _Warnings:
    """Stands for the module `warnings`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(warnings, name)

    def warn(self, message: Any, category: Any = None, stacklevel: int = 1, *args: Any, **kwargs: Any) -> None:
        frame, depth = sys._getframe(1), 2
        while stacklevel > 1 and frame.f_back:
            frame, depth = frame.f_back, depth + 1
            stacklevel -= frame.f_globals.get("__name__") != _IN_BETWEEN
        warnings.warn(message, category, depth, *args, **kwargs)


def correct_for(constructor: object) -> None:
    """The engine's own loads and tasks leave users' modules as they are."""
    module = getattr(constructor, "__globals__", {})
    if module.get("warnings") is warnings and not engine.in_job():
        module["warnings"] = _Warnings()
