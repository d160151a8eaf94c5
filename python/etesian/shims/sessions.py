"""The ways in which Airflow hands out a session. SQLAlchemy is imported when the first one is made."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from etesian.runtime.model import NoSqlAlchemy, orm

Result = TypeVar("Result")

NEW_SESSION: Any = None


class _ScopedSession:
    """Stands for SQLAlchemy's `scoped_session`: calling it gives this thread's session, whose methods it has."""

    def __call__(self, **options: Any) -> Any:
        return orm("a session").scoped(**options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(orm(f"session.{name}").scoped, name)


Session: Any = _ScopedSession()


def made_on_demand(name: str) -> Any:
    """The `__getattr__` of `airflow.settings`."""
    if name != "engine":
        raise AttributeError(f"module 'airflow.settings' has no attribute '{name}'")
    return orm("settings.engine").bind


def NonScopedSession(**options: Any) -> Any:
    return orm("a session").new_session(**options)


def find_session_idx(func: Callable[..., Any]) -> int:
    names = list(inspect.signature(func).parameters)
    if "session" not in names:
        raise ValueError(f"{func.__qualname__} has no `session` argument")
    return names.index("session")


@contextlib.contextmanager
def create_session(scoped: bool = True) -> Iterator[Any]:
    """Without SQLAlchemy, what it gives can still be passed on to Airflow's methods, and fails only when it is used."""
    try:
        session = Session() if scoped else NonScopedSession()
    except NoSqlAlchemy:
        session = None
    if session is None:
        yield Session
        return
    # Closing rolls back whatever has not been committed.
    with contextlib.closing(session):
        yield session
        session.commit()


def provide_session(func: Callable[..., Result]) -> Callable[..., Result]:
    position = find_session_idx(func)

    @functools.wraps(func)
    def with_session(*args: Any, **kwargs: Any) -> Result:
        if "session" in kwargs or len(args) > position:
            return func(*args, **kwargs)
        with create_session() as session:
            return func(*args, session=session, **kwargs)

    return with_session
