"""Retry policies: what a task's exception means for its next try. The engine acts on the decision."""

from __future__ import annotations

import abc
import contextlib
import logging
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from typing import Any

from etesian.utils.module_loading import import_string

ExceptionSpec = type[BaseException] | str

_log = logging.getLogger("airflow.task")


class RetryAction(Enum):
    """RETRY never gives a task more tries than its `retries` allow."""

    RETRY = "retry"
    FAIL = "fail"
    DEFAULT = "default"


@dataclass(frozen=True)
class RetryDecision:
    action: RetryAction = RetryAction.DEFAULT
    retry_delay: timedelta | None = None
    reason: str | None = None

    @classmethod
    def fail(cls, reason: str | None = None) -> RetryDecision:
        return cls(RetryAction.FAIL, None, reason)

    @classmethod
    def retry(cls, delay: timedelta | None = None, reason: str | None = None) -> RetryDecision:
        return cls(RetryAction.RETRY, delay, reason)

    @classmethod
    def default(cls) -> RetryDecision:
        return cls()


class RetryPolicy(abc.ABC):
    @abc.abstractmethod
    def evaluate(self, exception: BaseException, try_number: int, max_tries: int, context: Any = None) -> RetryDecision:
        """Runs in the task's process, after any failure but AirflowFailException and AirflowSensorTimeout."""

    def serialize(self) -> dict[str, Any]:
        raise NotImplementedError(f"{type(self).__name__} has no serialize()")

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> RetryPolicy:
        raise NotImplementedError(f"{cls.__name__} has no deserialize()")


@dataclass
class RetryRule:
    """`exception` is a class, the dotted path of one, or a list of either."""

    exception: ExceptionSpec | list[ExceptionSpec]
    action: RetryAction = RetryAction.RETRY
    retry_delay: timedelta | None = None
    reason: str | None = None
    match_subclasses: bool = True
    # A path is imported only once a task has failed, so that loading the DAG does not wait for that library.
    _resolved_classes: list[type] | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for path in self._paths():
            if "." not in path:
                raise ValueError(f"a RetryRule takes a dotted import path such as 'builtins.ValueError', not {path!r}")

    def _listed(self) -> list[ExceptionSpec]:
        return self.exception if isinstance(self.exception, list) else [self.exception]

    def _paths(self) -> list[str]:
        return [each if isinstance(each, str) else f"{each.__module__}.{each.__qualname__}" for each in self._listed()]

    @property
    def exception_path(self) -> str:
        return ",".join(self._paths())

    def matches(self, exc: BaseException) -> bool:
        if self._resolved_classes is None:
            self._resolved_classes = [found for each in self._listed() if (found := _class_of(each))] or None
        classes = tuple(self._resolved_classes or ())
        return isinstance(exc, classes) if self.match_subclasses else type(exc) in classes

    def serialize(self) -> dict[str, Any]:
        paths = self._paths()
        form = {
            "exception": paths[0] if len(paths) == 1 else paths,
            "action": self.action.value,
            "match_subclasses": self.match_subclasses,
            "retry_delay": None if self.retry_delay is None else self.retry_delay.total_seconds(),
            "reason": self.reason,
        }
        return {name: value for name, value in form.items() if value is not None}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> RetryRule:
        delay = timedelta(seconds=data["retry_delay"]) if "retry_delay" in data else None
        action = RetryAction(data["action"])
        return cls(data["exception"], action, delay, data.get("reason"), data.get("match_subclasses", True))


def _class_of(given: ExceptionSpec) -> type | None:
    with contextlib.suppress(ImportError):
        return import_string(given) if isinstance(given, str) else given
    _log.warning("A RetryRule names %r, which cannot be imported, and so matches nothing", given)
    return None


class ExceptionRetryPolicy(RetryPolicy):
    """The first rule that matches decides, and `default` if none does."""

    def __init__(self, rules: list[RetryRule], default: RetryAction = RetryAction.DEFAULT) -> None:
        self.rules = rules
        self.default = default

    def evaluate(self, exception: BaseException, try_number: int, max_tries: int, context: Any = None) -> RetryDecision:
        if (rule := next((each for each in self.rules if each.matches(exception)), None)) is None:
            return RetryDecision(self.default)
        reason = rule.reason or f"Matched rule for {type(exception).__name__}"
        return RetryDecision(rule.action, rule.retry_delay, reason)

    def serialize(self) -> dict[str, Any]:
        rules = [rule.serialize() for rule in self.rules]
        return {"__type": "ExceptionRetryPolicy", "rules": rules, "default": self.default.value}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> ExceptionRetryPolicy:
        return cls(list(map(RetryRule.deserialize, data["rules"])), RetryAction(data.get("default", "default")))
