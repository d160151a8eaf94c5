"""A DAG's tags."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


class Tags(list[str]):
    """Airflow 2 keeps tags in a list and Airflow 3 in a set. Policies and tests written for either work on this."""

    def add(self, tag: str) -> None:
        self.update([tag])

    def update(self, tags: Iterable[str]) -> None:
        self.extend([tag for tag in dict.fromkeys(tags) if tag not in self])

    def __eq__(self, other: object) -> bool:
        return set(self) == other if isinstance(other, (set, frozenset)) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getattr__(self, name: str) -> Any:
        if name not in ("issubset", "issuperset", "isdisjoint", "intersection", "union", "difference"):
            raise AttributeError(name)
        return getattr(set(self), name)
