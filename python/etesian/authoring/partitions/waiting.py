"""How much of its window a rollup waits for."""

from __future__ import annotations

from collections.abc import Set
from typing import Any, NamedTuple

from etesian.authoring.partitions.parts import Part


class PartitionSatisfaction(NamedTuple):
    satisfied: bool
    unreachable: bool
    unreachable_reason: str | None


class WaitPolicy(Part):
    def needed(self, expected: int) -> int:
        """How many keys of a window of that size must have come. The engine is given this number, and counts."""
        raise NotImplementedError

    def is_satisfied(self, matched: int, expected: int) -> bool:
        return matched >= self.needed(expected)

    def is_unreachable(self, expected: int) -> bool:
        return self.needed(expected) > expected

    def is_satisfied_by_keys(self, *, matched: Set[str], expected: Set[str]) -> PartitionSatisfaction:
        size = len(expected)
        why_never = f"{self!r} needs more than the window's {size} keys" if self.is_unreachable(size) else None
        return PartitionSatisfaction(self.is_satisfied(len(matched & expected), size), bool(why_never), why_never)


class WaitForAll(WaitPolicy):
    def needed(self, expected: int) -> int:
        return expected


class MinimumCount(WaitPolicy):
    """At least `n` keys; or, if `n` is negative, all but that many."""

    def __init__(self, n: int) -> None:
        if n == 0:
            raise ValueError("MinimumCount(0) would wait for nothing: give another number, or use WaitForAll()")
        self.n = n

    def needed(self, expected: int) -> int:
        return self.n if self.n > 0 else max(expected + self.n, 0)

    def serialize(self) -> dict[str, Any]:
        return {"n": self.n}
