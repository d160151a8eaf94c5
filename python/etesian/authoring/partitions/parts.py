"""What mappers, windows and wait policies have in common."""

from __future__ import annotations

from typing import Any

from etesian.utils.module_loading import import_string, qualname


class Part:
    """Two are equal if they were given the same arguments."""

    def serialize(self) -> dict[str, Any]:
        """Its arguments. When they change, the partitions that wait for more updates are dropped."""
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Any:
        return cls(**data)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name.lstrip('_')}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"


def encode(part: Part) -> dict[str, Any]:
    is_ours = type(part).__module__.startswith("etesian.")
    path = f"airflow.partition_mappers.{type(part).__name__}" if is_ours else qualname(type(part))
    return {"__type": path, "__var": part.serialize()}


def decode(value: Any) -> Any:
    """Rebuilds what `encode` gave, alone or in a list. Any other value stays as it is."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict) and "__type" in value:
        return import_string(value["__type"]).deserialize(value["__var"])
    return value
