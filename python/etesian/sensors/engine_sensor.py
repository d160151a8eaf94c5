"""The parent of the sensors that leave their waiting to the engine."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.config.settings import deferrable_or_default
from etesian.operators.native import WaitInEngine, engine_may_finish, runs_as_shipped
from etesian.runtime import trigger_values
from etesian.sensors.base import BaseSensorOperator
from etesian.values.triggers import StartTriggerArgs

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class StartsFrom:
    """A sensor's `start_trigger_args`. They are worked out when they are read, so that an import looks nothing up."""

    def __init__(self, trigger: str, **unset: Any) -> None:
        self._unset = unset
        self._path = f"airflow.providers.standard.triggers.{trigger}"

    def __get__(self, sensor: Any, kind: type | None = None) -> StartTriggerArgs:
        start = StartTriggerArgs(self._path, "execute_complete", dict(self._unset))
        if sensor is not None and sensor.start_from_trigger:
            start.trigger_kwargs, start.timeout = sensor._start_arguments(), sensor._deferral_timeout()
        return start


class EngineSensor(BaseSensorOperator):
    """A sensor whose condition the engine can watch, with no process. Subclasses that change the poke really poke."""

    # Airflow's deferred time sensors wait past their timeout.
    _times_out_when_deferred = True
    # With it, nothing of the operator runs after a deferred wait.
    end_from_trigger = False

    def __init__(self, *, deferrable: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.deferrable = deferrable_or_default(deferrable)

    def execute(self, context: Context) -> Any:
        if self.deferrable and not engine.in_job():
            return self._defer(context)
        super().execute(context)
        resumes = self.deferrable and not self.end_from_trigger
        return self.execute_complete(context, self._event(context)) if resumes else None

    def execute_complete(self, context: Context, event: Any = None) -> Any:
        """Runs after a deferrable sensor's wait. Subclasses may override it."""

    def native_form(self) -> dict[str, Any] | None:
        members = self._native_members() if runs_as_shipped(self) and not self.silent_fail else None
        return members and {**members, "sensor": self._settings()}

    def _native_members(self) -> dict[str, Any] | None:
        """The native task without its `sensor` member, or None if an argument is not plain data."""
        return None

    def _condition(self, context: Context) -> dict[str, Any] | None:
        """The protocol's condition without its `sensor` member, or None if only poking will do."""
        raise NotImplementedError

    def _defer(self, context: Context) -> Any:
        """What Airflow's `execute` does, for a test that calls it with no engine to take the wait."""
        raise NotImplementedError

    def _defer_to(self, trigger: Any) -> None:
        limit = {"timeout": timeout} if (timeout := self._deferral_timeout()) else {}
        self.defer(trigger=trigger, method_name="execute_complete", **limit)  # type: ignore[arg-type]

    def _deferral_timeout(self) -> timedelta | None:
        limit = timedelta(seconds=self._seconds("timeout", self.timeout))
        return (limit or self.execution_timeout) if self._times_out_when_deferred else None

    def _event(self, context: Context) -> Any:
        """The payload that Airflow's trigger gives to `execute_complete`."""
        return True

    def _has_timeout(self) -> bool:
        return not self.deferrable or self._times_out_when_deferred

    def _check_timeout(self, waited: float) -> None:
        if self._has_timeout():
            super()._check_timeout(waited)

    def _skips_on_timeout(self) -> bool:
        return self.soft_fail or (self.never_fail and self.deferrable)

    def _hand_over(self, context: Context) -> None:
        # silent_fail turns failures into more waiting, which the engine does not do.
        finishes = not self.silent_fail and engine_may_finish(self, context)
        # As in Airflow, what follows a deferrable sensor's wait is `execute_complete`, in a new process.
        defers = self.deferrable and context is not None and context.get("task") is self
        if not (finishes or defers) or not (condition := self._condition(context)):
            return
        # A retry policy is given the exception of any failure but the sensor's timeout, and only Python raises one.
        if self.has_retry_policy and (condition["kind"] == "external" or self.execution_timeout):
            return
        if not finishes and not self.end_from_trigger:
            condition["deferral"] = {"method": "execute_complete", "event": trigger_values.dumps(self._event(context))}
        raise WaitInEngine({**condition, "sensor": self._settings(), "can_change": True})

    def _settings(self) -> dict[str, Any]:
        return {
            "mode": "deferred" if self.deferrable else self.mode,
            "poke_interval": self._seconds("poke_interval", self.poke_interval),
            "timeout": self._seconds("timeout", self.timeout) if self._has_timeout() else None,
            "soft_fail": bool(self.soft_fail),
            "never_fail": bool(self.never_fail),
        }
