"""Parts of Airflow that etesian lacks. They import, so that a shared module loads, and fail by name when used."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar

from etesian.authoring.errors import Unsupported

Result = TypeVar("Result")


class _RefusesUse(type):
    remedy: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(f"{cls.__name__} is not supported: {cls.remedy}")

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"{cls.__name__}.{name} is not supported: {cls.remedy}")


class _Table(metaclass=_RefusesUse):
    remedy = (
        "etesian has none of Airflow's tables; use Variable, BaseHook.get_connection, DagRun.find, "
        "the task instance or the command line"
    )


class Session(_Table):
    pass


class DagModel(_Table):
    pass


class DagTag(_Table):
    pass


class Pool(_Table):
    pass


class SubDagOperator(metaclass=_RefusesUse):
    remedy = "put the tasks in a TaskGroup"


class ObjectStoragePath(metaclass=_RefusesUse):
    remedy = "use the storage provider's hook"


class HITLOperator(metaclass=_RefusesUse):
    remedy = "wait with a sensor, which a person can mark as successful"


class ApprovalOperator(HITLOperator):
    pass


class HITLBranchOperator(HITLOperator):
    pass


class HITLEntryOperator(HITLOperator):
    pass


class PriorityWeightStrategy:
    """A task that has one as its `weight_rule` is refused."""


NEW_SESSION: Any = None


def provide_session(func: Callable[..., Result]) -> Callable[..., Result]:
    """The function works as long as it only passes its `session` on."""
    signature = inspect.signature(func)

    @functools.wraps(func)
    def with_session(*args: Any, **kwargs: Any) -> Result:
        if "session" not in signature.bind_partial(*args).arguments:
            kwargs.setdefault("session", Session)
        return func(*args, **kwargs)

    return with_session


@contextlib.contextmanager
def create_session() -> Iterator[Any]:
    yield Session
