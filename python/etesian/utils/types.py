"""The marker for an argument that was left out, where None has a meaning of its own."""

from __future__ import annotations


class ArgNotSet:
    def __repr__(self) -> str:
        return "NOTSET"

    def __reduce__(self) -> str:
        # Copies and pickles stay the same object, because callers compare with `is`.
        return "NOTSET"


NOTSET = ArgNotSet()
