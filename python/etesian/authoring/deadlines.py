"""A DAG's deadlines: what each counts from, how long it is, and whom it calls."""

from __future__ import annotations

import abc
import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar

from etesian import timezone
from etesian.authoring.errors import DagError, Unsupported
from etesian.authoring.refusals import executor_in_use
from etesian.authoring.timetable_bases import iso
from etesian.exceptions import AirflowRuntimeError
from etesian.runtime.variable import Variable
from etesian.utils.module_loading import import_string, is_valid_dotpath
from etesian.values.fields import as_list

REFERENCE_TYPE_FIELD = "reference_type"


class BaseDeadlineReference(abc.ABC):  # noqa: B024
    """What a deadline's interval is added to.

    A subclass of the user's has `_evaluate_with(self, *, session, **kwargs)`, which returns an instant or None. It is
    given those of `dag_id` and `run_id` that its `required_kwargs` names.
    """

    @property
    def reference_name(self) -> str:
        return type(self).__name__

    def serialize_reference(self) -> dict[str, Any]:
        return {REFERENCE_TYPE_FIELD: self.reference_name}

    @classmethod
    def deserialize_reference(cls, reference_data: dict[str, Any]) -> BaseDeadlineReference:
        return cls()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseDeadlineReference) and self.serialize_reference() == other.serialize_reference()

    def __hash__(self) -> int:
        return hash(self.reference_name)


class DagRunLogicalDateDeadline(BaseDeadlineReference):
    pass


class DagRunQueuedAtDeadline(BaseDeadlineReference):
    pass


@dataclass(eq=False)
class FixedDatetimeDeadline(BaseDeadlineReference):
    _datetime: datetime

    def serialize_reference(self) -> dict[str, Any]:
        return super().serialize_reference() | {"datetime": self._datetime.timestamp()}

    @classmethod
    def deserialize_reference(cls, reference_data: dict[str, Any]) -> FixedDatetimeDeadline:
        return cls(datetime.fromtimestamp(reference_data["datetime"], timezone.utc))


@dataclass(eq=False)
class AverageRuntimeDeadline(BaseDeadlineReference):
    """The run's making, plus the mean length of the last `max_runs` that succeeded, if there are `min_runs`."""

    DEFAULT_LIMIT: ClassVar[int] = 10
    max_runs: int
    min_runs: int | None = None

    def __post_init__(self) -> None:
        self.min_runs = self.max_runs if self.min_runs is None else self.min_runs
        if self.min_runs < 1:
            raise ValueError("min_runs must be at least 1")

    def serialize_reference(self) -> dict[str, Any]:
        return super().serialize_reference() | {"max_runs": self.max_runs, "min_runs": self.min_runs}

    @classmethod
    def deserialize_reference(cls, reference_data: dict[str, Any]) -> AverageRuntimeDeadline:
        return cls(reference_data.get("max_runs", cls.DEFAULT_LIMIT), reference_data.get("min_runs"))


_IN_ENGINE = {
    DagRunLogicalDateDeadline: "logical_date",
    DagRunQueuedAtDeadline: "queued_at",
    FixedDatetimeDeadline: "fixed",
}

DeadlineReferenceType = BaseDeadlineReference
DeadlineReferenceTypes = tuple[type[BaseDeadlineReference], ...]


class DeadlineReference:
    """The built-in references, and by their classes' names those that users have registered."""

    class TYPES:
        """A run is queued as it is made, so a reference of either kind is worked out then."""

        DAGRUN_CREATED: DeadlineReferenceTypes = (
            DagRunLogicalDateDeadline,
            FixedDatetimeDeadline,
            AverageRuntimeDeadline,
        )
        DAGRUN_QUEUED: DeadlineReferenceTypes = (DagRunQueuedAtDeadline,)
        DAGRUN = DAGRUN_CREATED + DAGRUN_QUEUED

    DAGRUN_LOGICAL_DATE = DagRunLogicalDateDeadline()
    DAGRUN_QUEUED_AT = DagRunQueuedAtDeadline()

    @classmethod
    def FIXED_DATETIME(cls, dt: datetime | None = None, *, datetime: datetime | None = None) -> BaseDeadlineReference:
        """Airflow 3.1 names the argument `datetime`."""
        if (at := dt or datetime) is None:
            raise TypeError("FIXED_DATETIME needs a datetime")
        return FixedDatetimeDeadline(at)

    @classmethod
    def AVERAGE_RUNTIME(cls, max_runs: int = 0, min_runs: int | None = None) -> BaseDeadlineReference:
        return AverageRuntimeDeadline(max_runs or AverageRuntimeDeadline.DEFAULT_LIMIT, min_runs)

    @classmethod
    def register_custom_reference(
        cls, reference_class: type[BaseDeadlineReference], deadline_reference_type: DeadlineReferenceTypes | None = None
    ) -> type[BaseDeadlineReference]:
        name, kinds = reference_class.__name__, cls.TYPES
        if not issubclass(reference_class, BaseDeadlineReference):
            raise ValueError(f"{name} must inherit from BaseDeadlineReference")
        try:
            setattr(cls, name, reference_class())
        except TypeError as error:
            raise TypeError(f"{name} must be constructible with no arguments: give each a default") from error
        if deadline_reference_type in (None, kinds.DAGRUN_CREATED):
            kinds.DAGRUN_CREATED += (reference_class,)
        elif deadline_reference_type == kinds.DAGRUN_QUEUED:
            kinds.DAGRUN_QUEUED += (reference_class,)
        else:
            raise ValueError(f"{deadline_reference_type!r} is neither TYPES.DAGRUN_CREATED nor TYPES.DAGRUN_QUEUED")
        kinds.DAGRUN = kinds.DAGRUN_CREATED + kinds.DAGRUN_QUEUED
        return reference_class


def deadline_reference(deadline_reference_type: Any = None) -> Any:
    """Decorates a class, with or without parentheses, and makes `DeadlineReference.ItsName` an instance of it."""
    register = DeadlineReference.register_custom_reference
    if isinstance(deadline_reference_type, type):
        return register(deadline_reference_type)
    return functools.partial(register, deadline_reference_type=deadline_reference_type)


@dataclass(frozen=True)
class VariableInterval:
    """As many seconds as a Variable holds when a run is made."""

    key: str

    def resolve(self) -> timedelta:
        warnings.warn("VariableInterval.resolve() is deprecated", DeprecationWarning, stacklevel=2)
        return self.read()

    def read(self) -> timedelta:
        try:
            text = Variable.get(self.key)
        except (AirflowRuntimeError, KeyError) as error:
            raise ValueError(f"the Variable {self.key!r} of a VariableInterval is not found") from error
        try:
            return timedelta(seconds=int(text))
        except (TypeError, ValueError):
            raise ValueError(f"the Variable {self.key!r} must be an integer, of seconds, and is {text!r}") from None


class Callback:
    """A function or a notifier's class, or the dotted path of one, with the arguments to call it with."""

    def __init__(self, callback_callable: Callable[..., Any] | str, kwargs: dict[str, Any] | None = None) -> None:
        self.path = self.get_callback_path(callback_callable)
        if kwargs and "context" in kwargs:
            raise ValueError("context is a reserved kwarg for this class: the callback is given one")
        self.kwargs = kwargs or {}
        # Kept beside its path, so that it may be a function of the DAG's file or a lambda.
        self.function = callback_callable if callable(callback_callable) else None

    @classmethod
    def get_callback_path(cls, _callback: Callable[..., Any] | str) -> str:
        if callable(_callback):
            cls.verify_callable(_callback)
            named = _callback if hasattr(_callback, "__qualname__") else type(_callback)
            return f"{named.__module__}.{named.__qualname__}"
        path = _checked_path(_callback)
        # It may be installed only where the callback will run.
        with contextlib.suppress(ImportError):
            if not callable(found := import_string(path)):
                raise AttributeError(f"the callback {path} is not callable.")
            cls.verify_callable(found)
        return path

    @classmethod
    def verify_callable(cls, callback: Callable[..., Any]) -> None:
        """Raises if it is not of the kind that this class calls."""

    @classmethod
    def serialized_fields(cls) -> tuple[str, ...]:
        return "path", "kwargs"

    def serialize(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.serialized_fields()}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Callback:
        """Imports nothing, since the path is data."""
        callback = cls.__new__(cls)
        vars(callback).update({name: data.get(name) for name in cls.serialized_fields()}, function=None)
        callback.path, callback.kwargs = _checked_path(callback.path), callback.kwargs or {}
        return callback

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Callback) and (type(self), self.serialize()) == (type(other), other.serialize())

    def __hash__(self) -> int:
        return hash((self.path, repr(sorted(self.kwargs.items()))))


def _checked_path(given: object) -> str:
    if not (isinstance(given, str) and is_valid_dotpath(given.strip())):
        raise ImportError(f"the callback {given!r} is no function, and doesn't look like a valid dot path.")
    return given.strip()


class AsyncCallback(Callback):
    @classmethod
    def verify_callable(cls, callback: Callable[..., Any]) -> None:
        if not inspect.iscoroutinefunction(callback) and not hasattr(callback, "__await__"):
            raise AttributeError(f"{callback!r} is not awaitable. Make it an `async def`, or use SyncCallback")


class SyncCallback(Callback):
    def __init__(
        self,
        callback_callable: Callable[..., Any] | str,
        kwargs: dict[str, Any] | None = None,
        executor: str | None = None,
    ) -> None:
        super().__init__(callback_callable, kwargs)
        self.executor = executor

    @classmethod
    def serialized_fields(cls) -> tuple[str, ...]:
        return *super().serialized_fields(), "executor"


class DeadlineAlert:
    """Calls back if a run has not succeeded `interval` after its `reference`."""

    def __init__(
        self,
        reference: BaseDeadlineReference,
        interval: timedelta | VariableInterval,
        callback: Callback,
        name: str | None = None,
    ) -> None:
        kinds: tuple[tuple[str, object, Any, str], ...] = (
            ("reference", reference, BaseDeadlineReference, "a DeadlineReference"),
            ("interval", interval, timedelta | VariableInterval, "a timedelta or a VariableInterval"),
            ("callback", callback, AsyncCallback | SyncCallback, "an AsyncCallback or a SyncCallback"),
        )
        for argument, value, kind, wanted in kinds:
            if not isinstance(value, kind):
                raise ValueError(f"a DeadlineAlert's {argument} has to be {wanted}, not {value!r}")
        self.reference = reference
        self.interval = interval
        self.callback = callback
        self.name = name

    def form(self) -> dict[str, Any]:
        """As in docs/dag-document.md."""
        kind = _IN_ENGINE.get(type(self.reference))
        interval = self.interval.total_seconds() if isinstance(self.interval, timedelta) else None
        return {
            "reference": kind or "fixed",
            "at": iso(self.reference._datetime) if isinstance(self.reference, FixedDatetimeDeadline) else None,
            "interval": interval or 0.0,
            "callback": self.callback.path.rpartition(".")[2],
            **({"is_computed": True} if kind is None or interval is None else {}),
        }

    def _identity(self) -> tuple[Any, ...]:
        return type(self.reference), self.interval, self.callback

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeadlineAlert) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


def faults(given: Any) -> Iterator[DagError]:
    for alert in as_list(given):
        if not isinstance(alert, DeadlineAlert):
            yield DagError(f"deadline has to be a DeadlineAlert or a list of them, not {given!r}")
            return
        kind = type(alert.reference)
        if kind not in (*_IN_ENGINE, AverageRuntimeDeadline) and not hasattr(kind, "_evaluate_with"):
            yield DagError(f"the deadline reference {kind.__name__} has no _evaluate_with(self, *, session, **kwargs)")
        executor = getattr(alert.callback, "executor", None)
        if executor and executor.rpartition(".")[2] != executor_in_use():
            yield Unsupported(f"executor={executor!r} of a SyncCallback is not supported", "remove it")
