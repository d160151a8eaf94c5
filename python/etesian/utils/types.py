"""The marker for an argument that was left out, where None has a meaning of its own."""

from __future__ import annotations


class ArgNotSet:
    def __init__(self, name: str = "NOTSET") -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        # Copies and pickles stay the same object, because callers compare with `is`.
        return self._name


NOTSET = ArgNotSet()
SET_DURING_EXECUTION = ArgNotSet("SET_DURING_EXECUTION")


def is_arg_set(value: object) -> bool:
    return not isinstance(value, ArgNotSet)
