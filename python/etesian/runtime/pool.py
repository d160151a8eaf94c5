"""A pool of slots. Its methods need no SQLAlchemy."""

from __future__ import annotations

from typing import Any

from etesian.exceptions import AirflowException, PoolNotFound
from etesian.runtime import tables
from etesian.runtime.model import Model, is_session


def _rows(name: str | None = None, with_use: bool = False) -> list[dict[str, Any]]:
    from etesian.runtime import views

    return list(views.read("slot_pool", one_of={} if name is None else {"key": [name]}, with_values=with_use))


def _store(change: dict[str, Any], session: Any) -> None:
    """As in Airflow, the session is committed too."""
    from etesian.runtime import changes

    changes.write([change], [], session)
    if is_session(session):
        session.commit()
        session.expire_all()


class Pool(metaclass=Model):
    _table = tables.POOL
    DEFAULT_POOL_NAME = "default_pool"

    def __init__(
        self,
        *,
        pool: str | None = None,
        slots: int = 0,
        description: str | None = None,
        include_deferred: bool = False,
        id: int | None = None,
    ) -> None:
        self.id = id
        self.pool = pool
        self.slots = slots
        self.description = description
        self.include_deferred = include_deferred

    def __repr__(self) -> str:
        return str(self.pool)

    @staticmethod
    def get_pools(session: Any = None) -> list[Pool]:
        if is_session(session):
            return list(session.query(Pool))
        return [Pool(**{name: row[name] for name in _FIELDS}) for row in _rows()]

    @staticmethod
    def get_pool(pool_name: str, session: Any = None) -> Pool | None:
        return next((pool for pool in Pool.get_pools(session) if pool.pool == pool_name), None)

    @staticmethod
    def get_default_pool(session: Any = None) -> Pool | None:
        return Pool.get_pool(Pool.DEFAULT_POOL_NAME, session)

    @staticmethod
    def is_default_pool(id: int, session: Any = None) -> bool:
        return any(row["id"] == id for row in _rows(Pool.DEFAULT_POOL_NAME))

    @staticmethod
    def create_or_update_pool(
        name: str, slots: int, description: str | None, include_deferred: bool = False, session: Any = None
    ) -> Pool | None:
        from etesian.runtime.changes import of_pool

        if not name:
            raise ValueError("a pool needs a name")
        _store(of_pool(name, slots, description, include_deferred), session)
        return Pool.get_pool(name, session)

    @staticmethod
    def delete_pool(name: str, session: Any = None) -> Pool:
        if name == Pool.DEFAULT_POOL_NAME:
            raise AirflowException(f"{name} cannot be deleted")
        if (pool := Pool.get_pool(name, session)) is None:
            raise PoolNotFound(f"there is no pool '{name}'")
        if is_session(session):
            session.expunge(pool)
        _store({"delete_pool": {"name": name}}, session)
        return pool

    @staticmethod
    def slots_stats(*, lock_rows: bool = False, session: Any = None) -> dict[str, dict[str, float]]:
        """No task is ever queued: it goes from scheduled straight to running."""
        stats = {}
        for row in _rows(with_use=True):
            total = float("inf") if row["slots"] == -1 else row["slots"]
            free = total - row["running"] - (row["deferred"] if row["include_deferred"] else 0)
            counts = {state: row[state] for state in ("running", "deferred", "scheduled")}
            stats[row["pool"]] = {"total": total, "queued": 0, "open": free, **counts}
        return stats

    def _slots_in(self, *states: str) -> int:
        return sum(row.get(state, 0) for row in _rows(self.pool or "", with_use=True) for state in states)

    def running_slots(self, session: Any = None) -> int:
        return self._slots_in("running")

    def queued_slots(self, session: Any = None) -> int:
        return self._slots_in("queued")

    def scheduled_slots(self, session: Any = None) -> int:
        return self._slots_in("scheduled")

    def deferred_slots(self, session: Any = None) -> int:
        return self._slots_in("deferred")

    def occupied_slots(self, session: Any = None) -> int:
        return self._slots_in("running", *["deferred"] * bool(self.include_deferred))

    def open_slots(self, session: Any = None) -> float:
        return float("inf") if self.slots == -1 else self.slots - self.occupied_slots()

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}


_FIELDS = ("id", "pool", "slots", "description", "include_deferred")
