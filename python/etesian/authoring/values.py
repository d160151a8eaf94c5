"""Arguments whose value is known only when the task runs."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator

Value = TypeVar("Value")


class ResolveMixin:
    """Stands in a template field, and is replaced by `resolve(context)` when the field is rendered."""

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        """The tasks, with the XCom keys, that the value comes from."""
        return iter(())

    def resolve(self, context: Any) -> Any:
        raise NotImplementedError


class LiteralValue(ResolveMixin):
    def __init__(self, value: Any) -> None:
        self.value = value

    def resolve(self, context: Any) -> Any:
        return self.value


def literal(value: Any) -> LiteralValue:
    """Keeps a template field's value from being rendered, or read as a file's name."""
    return LiteralValue(value)


def as_list(value: Any) -> list[Any]:
    """For arguments that take nothing, one thing or several."""
    if value is None:
        return []
    if isinstance(value, Collection) and not isinstance(value, str) and not callable(value):
        return list(value)
    return [value] if value else []


def members(value: Any) -> list[Any]:
    """Everything but None inside nested lists, tuples, sets and dicts' values; or the value itself."""
    if type(value) is str:
        return [value]
    found = []
    pending = [[value]]
    seen: set[int] = set()
    for container in pending:
        for item in container:
            if not isinstance(item, (list, tuple, set, dict)):
                if item is not None:
                    found.append(item)
            elif id(item) not in seen:
                seen.add(id(item))
                pending.append(list(item.values() if isinstance(item, dict) else item))
    return found


def can_change(value: Any) -> bool:
    return isinstance(value, (list, dict, set))


def snapshot(value: Value) -> Value:
    """Copies the containers and not what they hold, for a file that goes on to change them for its next DAG or task."""
    return copy.deepcopy(value, {id(member): member for member in members(value)})


def template_values(holder: Any) -> list[Any]:
    """The members of an operator's template fields."""
    return members([getattr(holder, name, None) for name in holder.template_fields])
