"""Sequences that fetch or compute an item only when it is asked for, so that one instance pays for one item."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from etesian.client import engine
from etesian.utils.types import NOTSET
from etesian.values.fields import LazySequence

_PAGE = 100
_PAGE_KEY = "__page__"


def is_mappable(value: Any) -> bool:
    return isinstance(value, (dict, Sequence)) and not isinstance(value, (str, bytes, bytearray))


class Results(LazySequence):
    """A mapped task's XComs with one key, by map index. Instances that pushed none leave no gap."""

    reads_results = True

    def __init__(self, dag_id: str, run_id: str, task_id: str, key: str) -> None:
        self._which = {"dag_id": dag_id, "run_id": run_id, "task_id": task_id, "key": key}
        self._length: int | None = None

    def __len__(self) -> int:
        if self._length is None:
            self._length = int(engine.request("xcom.count", **self._which))
        return self._length

    def item(self, index: int) -> Any:
        if not (found := self._read(index, 1)):
            raise IndexError(f"task {self._which['task_id']!r} has no result number {index}")
        return found[0]

    def item_of(self, ti: Any) -> Any:
        text = engine.request("xcom.aligned", **self._which, map_index=ti.map_index, reader_id=ti.task_id)
        return self.item(ti.map_index) if text is None else self._value(text)

    def __iter__(self) -> Iterator[Any]:
        offset, limit = 0, _PAGE
        while offset < len(self) and (page := self._read(offset, limit)):
            # The engine cuts a page of large results short. Ask for fewer then, or PostgreSQL would send the engine
            # the unused rows again for every page.
            offset, limit = offset + len(page), min(_PAGE, 2 * len(page))
            yield from page

    def _read(self, offset: int, limit: int) -> list[Any]:
        texts = engine.request("xcom.results", **self._which, offset=offset, limit=limit)
        return [self._value(text) for text in texts]

    def _value(self, text: str) -> Any:
        from etesian.runtime import xcom_backends

        return xcom_backends.from_text(text, self._which)


def pages_of(result: Any) -> list[tuple[str, Any]]:
    """Further XComs for a long list or dict that is mapped over, so that an instance need not read all of it."""
    if not isinstance(result, (list, tuple, dict, LazySequence)) or len(result) <= _PAGE:
        return []
    kind = dict if isinstance(result, dict) else list
    items = list(result.items() if isinstance(result, dict) else result)
    starts = range(0, len(items), _PAGE)
    pages = [(f"{_PAGE_KEY}{number}", kind(items[start : start + _PAGE])) for number, start in enumerate(starts)]
    return [(_PAGE_KEY, [len(items), _PAGE, kind is dict]), *pages]


class Paged(LazySequence):
    """Reads what `pages_of` stored. The items of a dict are its (key, value) pairs."""

    def __init__(self, read: Callable[[str], Any], length: int, page_size: int, is_dict: bool) -> None:
        self.is_dict = is_dict
        self._read = read
        self._length = length
        self._page_size = page_size

    @classmethod
    def find(cls, read: Callable[[str], Any]) -> Paged | None:
        """`read` gives the producer's XCom with a key, or None."""
        return cls(read, *header) if (header := read(_PAGE_KEY)) else None

    def __len__(self) -> int:
        return self._length

    def item(self, index: int) -> Any:
        number, position = divmod(index, self._page_size)
        page = self._read(f"{_PAGE_KEY}{number}")
        return (list(page.items()) if self.is_dict else page)[position]


class Mapped(LazySequence):
    def __init__(self, source: Sequence[Any], function: Callable[[Any], Any]) -> None:
        self._source = source
        self._function = function
        self.reads_results = isinstance(source, LazySequence) and source.reads_results

    def __len__(self) -> int:
        return len(self._source)

    def item(self, index: int) -> Any:
        return self._function(self._source[index])

    def item_of(self, ti: Any) -> Any:
        return self._function(cast(LazySequence, self._source).item_of(ti))

    def __iter__(self) -> Iterator[Any]:
        return map(self._function, self._source)


class Zipped(LazySequence):
    """As long as the shortest source, or with a `fill` as the longest."""

    def __init__(self, sources: Sequence[Sequence[Any]], fill: Any) -> None:
        self._sources = sources
        self._fill = fill

    def __len__(self) -> int:
        return (min if self._fill is NOTSET else max)(map(len, self._sources))

    def item(self, index: int) -> tuple[Any, ...]:
        return tuple(source[index] if index < len(source) else self._fill for source in self._sources)


class Joined(LazySequence):
    def __init__(self, sources: Sequence[Sequence[Any]]) -> None:
        self._sources = sources

    def __len__(self) -> int:
        return sum(map(len, self._sources))

    def item(self, index: int) -> Any:
        for source in self._sources:
            if index < len(source):
                return source[index]
            index -= len(source)
        raise IndexError(index)

    def __iter__(self) -> Iterator[Any]:
        return (item for source in self._sources for item in source)
