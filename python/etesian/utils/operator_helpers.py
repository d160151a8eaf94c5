"""Giving a user's function those members of the context that it asks for."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

Result = TypeVar("Result")


def context_merge(context: Any, *args: Any, **kwargs: Any) -> None:
    context.update(*args, **kwargs)


def determine_kwargs(func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> Mapping[str, Any]:
    """The members of `kwargs` that `func` accepts beside the positional `args`."""
    parameters = inspect.signature(func).parameters
    positional = [each.name for each in parameters.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
    for name in positional[: len(args)]:
        if name in kwargs:
            raise ValueError(f"the parameter {name!r} is given by position and also by the context or op_kwargs")
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return kwargs
    named = (each.name for each in parameters.values() if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
    return {name: kwargs[name] for name in named if name in kwargs}


def make_kwargs_callable(func: Callable[..., Result]) -> Callable[..., Result]:
    """Wraps `func` so that it ignores the keyword arguments that it doesn't accept."""

    @functools.wraps(func)
    def lenient(*args: Any, **kwargs: Any) -> Result:
        return func(*args, **determine_kwargs(func, args, kwargs))

    return lenient


class KeywordParameters:
    """`determine_kwargs` in the form that providers call."""

    def __init__(self, kwargs: Mapping[str, Any]) -> None:
        self._kwargs = kwargs

    @classmethod
    def determine(cls, func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> KeywordParameters:
        return cls(determine_kwargs(func, args, kwargs))

    def unpacking(self) -> Mapping[str, Any]:
        return self._kwargs

    serializing = unpacking
