"""Deciding whether the engine may do an operator's work in its place.

It may only while the operator behaves as shipped. A DAG file can change that by subclassing, by assigning to the
task, or by patching the class.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)

# What runs during or after a wait, and so would be cut off if the engine finished the attempt.
_FINISHING = ("execute", "poke", "get_count", "execute_complete", "post_execute")
_PREPARING = ("pre_execute", "template_fields", "render_template_fields", "get_env", "choose_branch")
_OF_ANY_SUBCLASS = frozenset(
    ("__init__", "__module__", "__doc__", "__annotations__", "__firstlineno__", "__static_attributes__")
)

_shipped: dict[type, dict[str, Any]] = {}


class WaitInEngine(BaseException):
    """Hands a wait to the engine, which needs no process for it, by ending the attempt with the `wait` outcome.

    `condition` is as in docs/protocol.md; it may hold datetimes.
    """

    def __init__(self, condition: dict[str, Any]) -> None:
        super().__init__(condition)
        self.condition = condition


def known_to_engine(cls: Class) -> Class:
    """Remembers the class as shipped."""
    _shipped[cls] = {name: copy.copy(getattr(cls, name, None)) for name in _FINISHING + _PREPARING}
    return cls


def runs_as_shipped(task: object) -> bool:
    """Whether this is exactly one of our classes, with nothing replaced."""
    is_ours = type(task) in _shipped and _keeps(task, type(task), _FINISHING + _PREPARING)
    return is_ours and _only_adds_to_dag(type(getattr(task, "_dag", None)))


def _only_adds_to_dag(kind: type) -> bool:
    """A subclass of DAG that replaces one of its members may change how its tasks' templates are rendered."""
    from etesian.authoring.dag import DAG

    added = {name for each in kind.__mro__ if each not in DAG.__mro__ for name in vars(each)}
    return not issubclass(kind, DAG) or not any(hasattr(DAG, name) for name in added - _OF_ANY_SUBCLASS)


def engine_may_finish(task: object, context: Mapping[str, Any]) -> bool:
    """Whether nothing of the user's would run after this wait, so that the process can end now."""
    ours = next((cls for cls in type(task).__mro__ if cls in _shipped), None)
    # Some tasks call another operator's execute() and carry on afterwards.
    is_the_attempt = context is not None and context.get("task") is task
    # A test that runs the task by hand has no engine.
    if is_the_attempt and getattr(context.get("ti"), "job", {}).get("in_process"):
        return False
    hooked = getattr(task, "_post_execute_hook", None) is not None
    return ours is not None and is_the_attempt and not hooked and _keeps(task, ours, _FINISHING)


def is_text(*values: object) -> bool:
    return all(type(value) is str for value in values)


def is_optional_text(*values: object) -> bool:
    return is_text(*(value for value in values if value is not None))


def is_json(value: object) -> bool:
    """Whether the value is made of JSON's own types only."""
    if type(value) is dict:
        return is_text(*value) and all(map(is_json, value.values()))
    if type(value) is list:
        return all(map(is_json, value))
    return value is None or type(value) in (str, int, float, bool)


def _keeps(task: object, cls: type, names: tuple[str, ...]) -> bool:
    return all(vars(task).get(name, getattr(type(task), name, None)) == _shipped[cls][name] for name in names)
