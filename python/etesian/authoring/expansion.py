"""The arguments of `expand` and `expand_kwargs`: how many instances they make, and what each instance gets."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import BadValue, DagError, Unsupported
from etesian.authoring.sequences import is_mappable
from etesian.authoring.xcom_arg import XCOM_RETURN_KEY, XComArg
from etesian.config import settings
from etesian.values.fields import LazySequence, ResolveMixin

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator


class _NestedMapping(Unsupported, ValueError, NotImplementedError):
    """Airflow raises the first of those two for a group, and the second for a task."""


def refuse_nesting() -> Unsupported:
    return _NestedMapping(
        "mapping inside a mapped task group is not supported, as in Airflow",
        "expand the group over every combination, or loop inside one task",
    )


class Expansion(ResolveMixin):
    """`sources` are the collections, literal or XComArg, whose cross product gives the instances."""

    def __init__(self, sources: Sequence[Any]) -> None:
        self.sources = sources
        self._fetched: tuple[Any, list[Sequence[Any]]] | None = None
        for producer, key in self.producers():
            if key != XCOM_RETURN_KEY:
                raise BadValue(
                    f"cannot map over XCom with custom key {key!r} from {producer.task_id!r}",
                    "have a task return the list itself",
                )

    @property
    def value(self) -> Any:
        """What `expand` or `expand_kwargs` was given."""
        return self.sources[0]

    def known_names(self) -> set[str]:
        """The expanded arguments' names, as far as they are known at import."""
        raise NotImplementedError

    def arguments(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        """The running instance's arguments, and the names of those that are data and not templates."""
        raise NotImplementedError

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        return XComArg.iter_xcom_references(list(self.sources))

    def producers(self) -> Iterator[tuple[BaseOperator, str]]:
        """The results on which the number of instances depends."""
        return XComArg.iter_xcom_references([source for source in self.sources if isinstance(source, XComArg)])

    def length_form(self) -> Any:
        """The document's `length`."""
        lengths = [source.length_form() if isinstance(source, XComArg) else len(source) for source in self.sources]
        if all(isinstance(length, int) for length in lengths):
            return math.prod(lengths)
        return lengths[0] if len(lengths) == 1 else {"product": lengths}

    def length(self, context: Any) -> int:
        return math.prod(map(len, self._collections(context)))

    def _collections(self, context: Any) -> list[Sequence[Any]]:
        if self._fetched is None or self._fetched[0] is not context["ti"]:
            self._fetched = context["ti"], [_as_items(source, context) for source in self.sources]
        return self._fetched[1]

    def _items(self, context: Any) -> list[Any]:
        """The running instance's item of each source. The last source varies fastest."""
        ti = context["ti"]
        only, *others = self._collections(context)
        if not others and ti.map_index >= 0 and isinstance(only, LazySequence) and only.reads_results:
            # Fetches this instance's item directly. Counting the results in every instance would take quadratic time.
            return [only.item_of(ti)]
        index, length = ti.map_index, self.length(context)
        if not 0 <= index < length:
            raise DagError(f"the task is mapped over {length} items, so it has no instance with map index {index}")
        items = []
        for collection in reversed(self._collections(context)):
            index, position = divmod(index, len(collection))
            items.append(collection[position])
        return items[::-1]


def _as_items(source: Any, context: Any) -> Sequence[Any]:
    value = source.resolve_for_expansion(context) if isinstance(source, XComArg) else source
    if isinstance(value, Mapping):
        return list(value.items())
    if not is_mappable(value):
        raise DagError(f"{source!r} gave {type(value).__name__}, and only a list or a dict can be mapped over")
    items: Sequence[Any] = value
    return items


class ExpandEach(Expansion):
    """`expand(a=[...], b=[...])`."""

    def __init__(self, collections: Mapping[str, Any]) -> None:
        if not collections:
            raise TypeError("expand() needs an argument to expand against")
        for name, value in collections.items():
            if isinstance(value, MappedArgument):
                raise refuse_nesting()
            if not isinstance(value, (XComArg, Mapping)) and not is_mappable(value):
                raise ValueError(
                    f"expand() got an unexpected type {type(value).__name__!r} for keyword argument {name!r}: "
                    "it takes a list, a dict or a task's result; fixed arguments go to partial()"
                )
        self._names = list(collections)
        super().__init__(list(collections.values()))

    @property
    def value(self) -> dict[str, Any]:
        return dict(zip(self._names, self.sources, strict=True))

    def known_names(self) -> set[str]:
        return set(self._names)

    def arguments(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        fetched = {name for name, source in zip(self._names, self.sources, strict=True) if isinstance(source, XComArg)}
        return dict(zip(self._names, self._items(context), strict=True)), fetched


class ExpandDicts(Expansion):
    """`expand_kwargs([{...}, {...}])`."""

    def __init__(self, dicts: Any) -> None:
        if isinstance(dicts, MappedArgument):
            raise refuse_nesting()
        listed = isinstance(dicts, Sequence) and all(isinstance(each, (Mapping, XComArg)) for each in dicts)
        if not listed and not isinstance(dicts, XComArg):
            raise TypeError(f"expand_kwargs() takes a list of dicts or a task's result, not {dicts!r:.80}")
        super().__init__([dicts])

    def known_names(self) -> set[str]:
        dicts = () if isinstance(self.sources[0], XComArg) else self.sources[0]
        return {name for each in dicts if isinstance(each, Mapping) for name in each}

    def arguments(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        (item,) = self._items(context)
        found = item.resolve(context) if isinstance(item, XComArg) else item
        if not isinstance(found, Mapping) or not all(isinstance(name, str) for name in found):
            raise ValueError(f"expand_kwargs() needs dicts with strings as keys, and got a {type(found).__name__}")
        # Airflow renders these even when they come from a task.
        return dict(found), set()


class MappedArgument(ResolveMixin):
    """What a mapped group's function gets for a parameter: in each instance of a task, that index's value."""

    def __init__(self, expansion: Expansion, name: str, default: Collection[Any] = ()) -> None:
        """`default` holds the parameter's default, if it has one."""
        self._expansion = expansion
        self._name = name
        self._default = default

    def __repr__(self) -> str:
        return f"MappedArgument({self._name!r})"

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        return self._expansion.iter_references()

    def resolve(self, context: Any) -> Any:
        arguments, _ = self._expansion.arguments(context)
        if self._name not in arguments and not self._default:
            raise KeyError(f"item {context['ti'].map_index} of expand_kwargs() has no {self._name!r}")
        value = arguments.get(self._name, *self._default)
        return value.resolve(context) if isinstance(value, ResolveMixin) else value


def longest_map() -> int:
    return settings.integer("core", "max_map_length", 1024)
