"""The base of a class that keeps tasks' and assets' state outside the database."""

from __future__ import annotations

import abc
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class TaskScope:
    dag_id: str
    run_id: str
    task_id: str
    map_index: int = -1


@dataclass(frozen=True)
class AssetScope:
    asset_id: int | None = None
    name: str | None = None
    uri: str | None = None

    def __post_init__(self) -> None:
        if (self.asset_id, self.name, self.uri) == (None, None, None):
            raise ValueError("an AssetScope needs an asset_id, a name or a uri")


StoreScope = TaskScope | AssetScope


class BaseStoreBackend(abc.ABC):
    """As `[state_store] backend` it keeps all the state, through the abstract methods, whose values are JSON text.

    As `[workers] state_store_backend` it keeps the values, and gives the store a reference to keep in place of each.
    """

    @abc.abstractmethod
    def get(self, scope: StoreScope, key: str, *, session: Any = None) -> str | None: ...

    @abc.abstractmethod
    def set(
        self, scope: StoreScope, key: str, value: str, *, expires_at: datetime | None = None, session: Any = None
    ) -> None: ...

    @abc.abstractmethod
    def delete(self, scope: StoreScope, key: str, *, session: Any = None) -> None: ...

    @abc.abstractmethod
    def clear(self, scope: StoreScope, *, all_map_indices: bool = False, session: Any = None) -> None: ...

    @abc.abstractmethod
    async def aget(self, scope: StoreScope, key: str, *, session: Any = None) -> str | None: ...

    @abc.abstractmethod
    async def aset(
        self, scope: StoreScope, key: str, value: str, *, expires_at: datetime | None = None, session: Any = None
    ) -> None: ...

    @abc.abstractmethod
    async def adelete(self, scope: StoreScope, key: str, *, session: Any = None) -> None: ...

    @abc.abstractmethod
    async def aclear(self, scope: StoreScope, *, all_map_indices: bool = False, session: Any = None) -> None: ...

    def cleanup(self) -> None:  # noqa: B027
        """For a backend's own removal of what has expired. As in Airflow, no command calls it."""

    def serialize_task_state_store_to_ref(self, *, value: Any, key: str, scope: TaskScope) -> str:
        return json.dumps(value)

    def deserialize_task_state_store_from_ref(self, stored: str) -> Any:
        return json.loads(stored)

    def serialize_asset_state_store_to_ref(self, *, value: Any, key: str, scope: AssetScope) -> str:
        return json.dumps(value)

    def deserialize_asset_state_store_from_ref(self, stored: str) -> Any:
        return json.loads(stored)
