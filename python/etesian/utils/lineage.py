"""Inlets and outlets that describe data for a lineage service. Unlike assets, they schedule nothing."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar


class _Entity:
    """An XCom names it by Airflow's path, which `[core] allowed_deserialization_classes` lists by default."""

    _name_in_xcoms: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls._name_in_xcoms = f"airflow.lineage.entities.{cls.__name__}"

    def serialize(self) -> dict[str, Any]:
        """Unlike `dataclasses.asdict`, this keeps the classes of the entities inside."""
        return dict(vars(self))


@dataclass
class File(_Entity):
    url: str
    type_hint: str | None = None


@dataclass(kw_only=True)
class User(_Entity):
    email: str
    first_name: str | None = None
    last_name: str | None = None


@dataclass(kw_only=True)
class Tag(_Entity):
    tag_name: str


@dataclass(kw_only=True)
class Column(_Entity):
    name: str
    data_type: str
    description: str | None = None
    tags: list[Tag] = field(default_factory=list)


@dataclass(kw_only=True)
class Table(_Entity):
    database: str
    cluster: str
    name: str
    description: str | None = None
    tags: list[Tag] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    owners: list[User] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    type_hint: str | None = None
