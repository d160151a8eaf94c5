"""What makes a class such as DagRun usable in a SQLAlchemy query, with no SQLAlchemy until it is."""

from __future__ import annotations

import functools
import logging
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

from etesian.exceptions import AirflowException

Method = TypeVar("Method", bound=Callable[..., Any])

# By an object's id, the session that found it, and so will store its changes.
followers: dict[int, Any] = {}


class NoSqlAlchemy(AirflowException, AttributeError):
    """It is an AttributeError so that `hasattr` and mocks can look at a model."""

    def __init__(self, use: str) -> None:
        super().__init__(f"{use} needs SQLAlchemy, which is not installed: pip install sqlalchemy")


def orm(use: str) -> ModuleType:
    try:
        from etesian.orm import session
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "sqlalchemy":
            raise
        raise NoSqlAlchemy(use) from None
    return session


def is_session(session: object) -> bool:
    return hasattr(type(session), "take_changes")


def _is_new_to_sqlalchemy() -> bool:
    if "sqlalchemy" not in sys.modules or "etesian.orm.mapping" in sys.modules:
        return False
    return bool(sys._getframe(2).f_globals.get("__name__", "").startswith("sqlalchemy."))


class Model(type):
    """The metaclass of a class that has a `_table`. On the class, the name of a column gives SQLAlchemy's column.

    The class itself is never mapped, since that would break the instances that exist already. Queries give instances
    of a subclass with the same name (orm/mapping.py).
    """

    def __getattribute__(cls, name: str) -> Any:
        get = type.__getattribute__
        if name in get(cls, "_table").attributes:
            for each in get(cls, "__mro__"):
                members = get(each, "__dict__")
                if "_table" in members:
                    return getattr(orm(f"{get(cls, '__name__')}.{name}").row_class(each), name)
                if name in members:
                    break
        elif name in ("__clause_element__", "__class__") and _is_new_to_sqlalchemy():
            # `select` and `aliased` ask for one of these first, and must then find the class mapped.
            orm("a query")
        return get(cls, name)

    def __dir__(cls) -> list[str]:
        columns = type.__getattribute__(cls, "_table").attributes
        return sorted({*type.__dir__(cls), *(name for name in columns if not name.startswith("_"))})


def finds_in_session(method: Method) -> Method:
    """For a method that finds models without a session. If it is given one, what it finds agrees with that session's
    writes, and changes to it are stored by that session's commit."""
    names = method.__code__.co_varnames[: method.__code__.co_argcount]

    @functools.wraps(method)
    def find(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args, strict=False), **kwargs)
        session = given.get("session")
        if not is_session(session) or len(args) > len(names):
            return method(*args, **kwargs)
        return cast(Any, session).find_with(method, given)

    return cast(Method, find)


def commit_what_is_left(after_failure: bool = False) -> None:
    """For the end of a task or a callback, where Airflow commits the thread's session even if the code has failed."""
    if session := sys.modules.get("etesian.orm.session"):
        try:
            session.commit_what_is_left()
        except Exception:
            if not after_failure:
                raise
            logging.getLogger(__name__).exception("What was left in the session could not be stored")
