"""What a template field can hold, above all values that are known only when the task runs."""

from __future__ import annotations

import copy
import operator
from collections.abc import Collection, Iterator, Sequence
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


class LazySequence(Sequence[Any]):
    """Compares, prints, pickles and is stored as the list of its items."""

    #: Its items are a dict's (key, value) pairs.
    is_dict = False
    #: It has `item_of`, which is quicker than counting the items.
    reads_results = False

    def item(self, index: int) -> Any:
        raise NotImplementedError

    def item_of(self, ti: Any) -> Any:
        """The item of an instance whose task is mapped over this alone."""
        raise NotImplementedError

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self.item(each) for each in range(len(self))[index]]
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"index {position} is out of range for {len(self)} items")
        return self.item(position % len(self))

    def __iter__(self) -> Iterator[Any]:
        return map(self.item, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
