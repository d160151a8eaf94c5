"""The general-purpose functions of `airflow.utils.helpers`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from etesian.utils.types import NOTSET

Item = TypeVar("Item")


def is_container(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def as_tuple(obj: Any) -> tuple[Any, ...]:
    return tuple(obj) if is_container(obj) else (obj,)


def chunks(items: Sequence[Item], chunk_size: int) -> Iterator[Sequence[Item]]:
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be at least 1, not {chunk_size}")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def as_flattened_list(iterable: Iterable[Iterable[Item]]) -> list[Item]:
    return [item for inner in iterable for item in inner]


def partition(pred: Callable[[Item], Any], iterable: Iterable[Item]) -> tuple[Iterator[Item], Iterator[Item]]:
    """The items that fail `pred`, and those that pass it."""
    failed: list[Item] = []
    passed: list[Item] = []
    for item in iterable:
        (passed if pred(item) else failed).append(item)
    return iter(failed), iter(passed)


def convert_camel_to_snake(camel_str: str) -> str:
    return (camel_str[:1] + re.sub(r"[A-Z]+", r"_\g<0>", camel_str[1:])).lower()


def merge_dicts(dict1: dict[Any, Any], dict2: dict[Any, Any]) -> dict[Any, Any]:
    """A new dict in which `dict2` wins, and nested dicts are merged."""
    nested = (key for key, value in dict2.items() if isinstance(value, dict) and isinstance(dict1.get(key), dict))
    return dict1 | dict2 | {key: merge_dicts(dict1[key], dict2[key]) for key in nested}


def exactly_one(*args: Any) -> bool:
    if args and is_container(args[0]):
        raise ValueError("exactly_one takes the values themselves: unpack the collection with *")
    return sum(1 for each in args if each) == 1


def at_most_one(*args: Any) -> bool:
    return sum(1 for each in args if each is not NOTSET and each) <= 1


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Drops None from nested dicts and lists; in mode `truthy`, every false value."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be 'strict' or 'truthy', not {mode!r}")

    def stays(value: Any) -> bool:
        return bool(value) if mode == "truthy" else value is not None

    if isinstance(val, dict):
        return {key: pruned for key, value in val.items() if stays(pruned := prune_dict(value, mode))}
    if isinstance(val, list):
        return [pruned for value in val if stays(pruned := prune_dict(value, mode))]
    return val


def to_boolean(astring: str | None) -> bool:
    return (astring or "").strip().lower() in ("true", "t", "yes", "y", "on", "1")


def reduce_in_chunks(
    fn: Callable[[Any, Any], Any], iterable: Sequence[Any], initializer: Any, chunk_size: int = 0
) -> Any:
    return functools.reduce(fn, chunks(iterable, chunk_size or len(iterable) or 1), initializer)


def parse_template_string(template_string: str) -> tuple[str | None, Any]:
    """The text if it is plain, and else its Jinja template."""
    import jinja2

    return (None, jinja2.Template(template_string)) if "{{" in template_string else (template_string, None)


def render_template_to_string(template: Any, context: Any) -> str:
    from etesian.utils import jinja

    return str(jinja.render_template(template, context))


def render_template_as_native(template: Any, context: Any) -> Any:
    """Gives a Python value, whichever environment made the template."""
    from jinja2.nativetypes import NativeEnvironment, native_concat

    from etesian.utils import jinja

    rendered = jinja.render_template(template, context)
    return rendered if isinstance(template.environment, NativeEnvironment) else native_concat([rendered])
