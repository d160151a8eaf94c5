"""A mapper turns the key of an asset's update into the keys of the runs that the update counts towards."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any, ClassVar

from etesian.authoring.partitions.parts import Part, decode, encode
from etesian.authoring.partitions.waiting import WaitForAll, WaitPolicy
from etesian.authoring.partitions.windows import Window


class PartitionMapper(Part):
    """Subclass it, with a `to_downstream`, for a mapper of your own. It is called in a process that imports the DAG."""

    is_rollup: ClassVar[bool] = False
    # What `decode_downstream` gives, and so which windows it can be paired with.
    expected_decoded_type: ClassVar[type] = str
    max_downstream_keys: int | None = None

    def __init__(self, *, max_downstream_keys: int | None = None) -> None:
        if not (max_downstream_keys is None or (isinstance(max_downstream_keys, int) and max_downstream_keys > 0)):
            raise ValueError(f"max_downstream_keys must be a positive integer or None, not {max_downstream_keys!r}")
        self.max_downstream_keys = max_downstream_keys

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        pair = ("decode_downstream", "encode_upstream")
        if sum(getattr(cls, name) is getattr(PartitionMapper, name) for name in pair) == 1:
            raise TypeError(f"{cls.__qualname__} must override both decode_downstream and encode_upstream, or neither")

    def to_downstream(self, key: str) -> str | Iterable[str]:
        raise NotImplementedError(f"{type(self).__name__} has no to_downstream")

    def decode_downstream(self, downstream_key: str) -> Any:
        """A run's key, as the value that a window takes."""
        return downstream_key

    def encode_upstream(self, decoded: Any) -> str:
        """A member of a window, as the key of an update."""
        return decoded  # type: ignore[no-any-return]

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        """The `partition_date` of the run with that key."""
        return None

    def carry_partition_date(self, source_partition_date: datetime | None) -> datetime | None:
        """The same from the date of the producing run. It is used if no mapper finds a date in the key."""
        return None

    def _arguments(self) -> dict[str, Any]:
        return {}

    def serialize(self) -> dict[str, Any]:
        limit = self.max_downstream_keys
        return self._arguments() | ({} if limit is None else {"max_downstream_keys": limit})

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Any:
        arguments = {name: decode(value) for name, value in data.items()}
        return cls(*arguments.pop("mappers", ()), **arguments)


def keys_from(mapper: PartitionMapper, key: str) -> list[str]:
    """What `to_downstream` gives, as a list."""
    mapped = mapper.to_downstream(key)
    keys = [mapped] if isinstance(mapped, str) or not isinstance(mapped, Iterable) else list(mapped)
    for one in keys:
        if not isinstance(one, str):
            raise TypeError(f"{type(mapper).__name__} has to return a string or strings, and gave {one!r}")
    return keys


def one_key_from(mapper: PartitionMapper, key: str, user: PartitionMapper) -> str:
    if not isinstance(mapped := mapper.to_downstream(key), str):
        raise TypeError(f"in a {type(user).__name__}, {type(mapper).__name__} has to return a single key")
    return mapped


class IdentityMapper(PartitionMapper):
    def to_downstream(self, key: str) -> str:
        return key

    def carry_partition_date(self, source_partition_date: datetime | None) -> datetime | None:
        return source_partition_date


class AllowedKeyMapper(PartitionMapper):
    def __init__(self, allowed_keys: list[str], *, max_downstream_keys: int | None = None) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.allowed_keys = allowed_keys

    def to_downstream(self, key: str) -> str:
        if key not in self.allowed_keys:
            raise ValueError(f"{key!r} is not in allowed keys {self.allowed_keys}")
        return key

    def _arguments(self) -> dict[str, Any]:
        keys = self.allowed_keys
        return {"allowed_keys": sorted(keys) if isinstance(keys, set | frozenset) else keys}


class FixedKeyMapper(PartitionMapper):
    def __init__(self, downstream_key: str, *, max_downstream_keys: int | None = None) -> None:
        if not (isinstance(downstream_key, str) and downstream_key):
            raise ValueError(f"the key of a FixedKeyMapper must be a non-empty str, not {downstream_key!r}")
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.downstream_key = downstream_key

    def to_downstream(self, key: str) -> str:
        return self.downstream_key

    def _arguments(self) -> dict[str, Any]:
        return {"downstream_key": self.downstream_key}


class _SeveralMappers(PartitionMapper):
    def __init__(
        self,
        mapper0: PartitionMapper,
        mapper1: PartitionMapper,
        /,
        *mappers: PartitionMapper,
        max_downstream_keys: int | None = None,
    ) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.mappers = [mapper0, mapper1, *mappers]

    def _arguments(self) -> dict[str, Any]:
        return {"mappers": [encode(mapper) for mapper in self.mappers]}


class ChainMapper(_SeveralMappers):
    """Each mapper is given the keys of the one before."""

    def to_downstream(self, key: str) -> str | Iterable[str]:
        keys = [key]
        for mapper in self.mappers:
            keys = [mapped for one in keys for mapped in keys_from(mapper, one)]
        return keys[0] if len(keys) == 1 else keys

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.mappers[-1].to_partition_date(downstream_key)


class ProductMapper(_SeveralMappers):
    """For a key of several segments, such as "eu|2024-03-05T06:00:00". Each has a mapper of its own."""

    def __init__(
        self,
        mapper0: PartitionMapper,
        mapper1: PartitionMapper,
        /,
        *mappers: PartitionMapper,
        delimiter: str = "|",
        max_downstream_keys: int | None = None,
    ) -> None:
        super().__init__(mapper0, mapper1, *mappers, max_downstream_keys=max_downstream_keys)
        self.delimiter = delimiter

    def _pairs(self, key: str) -> list[tuple[PartitionMapper, str]]:
        segments = key.split(self.delimiter)
        return list(zip(self.mappers, segments, strict=True)) if len(segments) == len(self.mappers) else []

    def to_downstream(self, key: str) -> str:
        if not (pairs := self._pairs(key)):
            raise ValueError(f"{key!r} has to have {len(self.mappers)} segments, with {self.delimiter!r} between them")
        return self.delimiter.join(one_key_from(mapper, segment, self) for mapper, segment in pairs)

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        dates = [date for mapper, segment in self._pairs(downstream_key) if (date := mapper.to_partition_date(segment))]
        return dates[0] if len(dates) == 1 else None

    def _arguments(self) -> dict[str, Any]:
        return {"delimiter": self.delimiter, **super()._arguments()}


class RollupMapper(PartitionMapper):
    """Many keys make one run, which waits for those of its window."""

    is_rollup = True

    def __init__(
        self,
        *,
        upstream_mapper: PartitionMapper,
        window: Window,
        wait_policy: WaitPolicy | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        taken, given = window.expected_decoded_type, upstream_mapper.expected_decoded_type
        if taken is not given:
            raise TypeError(
                f"{type(window).__name__} expects decoded values of type {taken.__name__!r}, "
                f"and {type(upstream_mapper).__name__} gives {given.__name__!r}"
            )
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.upstream_mapper = upstream_mapper
        self.window = window
        self.wait_policy = wait_policy or WaitForAll()

    def to_downstream(self, key: str) -> str | Iterable[str]:
        return self.upstream_mapper.to_downstream(key)

    def to_upstream(self, downstream_key: str) -> frozenset[str]:
        """The keys of the window of the run with that key."""
        members = self.window.to_upstream(self.upstream_mapper.decode_downstream(downstream_key))
        return frozenset(map(self.upstream_mapper.encode_upstream, members))

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.upstream_mapper.to_partition_date(downstream_key)

    def _arguments(self) -> dict[str, Any]:
        if type(self.wait_policy).__module__ != WaitPolicy.__module__:
            raise TypeError(f"a wait_policy has to be WaitForAll or MinimumCount, not {self.wait_policy!r}")
        return {name: encode(getattr(self, name)) for name in ("upstream_mapper", "window", "wait_policy")}


def is_rollup(mapper: PartitionMapper) -> bool:
    return mapper.is_rollup
