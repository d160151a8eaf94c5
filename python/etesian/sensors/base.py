"""The parent of every sensor: the loop that pokes, sleeps and times out."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from etesian import timezone
from etesian.authoring.errors import BadValue
from etesian.authoring.operator import BaseOperator
from etesian.config.configuration import conf
from etesian.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
)
from etesian.operators.branch import SkipMixin

if TYPE_CHECKING:
    from etesian.runtime.context import Context

Sensor = TypeVar("Sensor", bound="type[BaseSensorOperator]")


class PokeReturnValue:
    """A poke's answer, with the value that the sensor returns once it is done."""

    def __init__(self, is_done: bool, xcom_value: Any = None) -> None:
        self.is_done = is_done
        self.xcom_value = xcom_value

    def __bool__(self) -> bool:
        return bool(self.is_done)


class BaseSensorOperator(BaseOperator, SkipMixin):
    """Calls `poke` until it is true. In mode `reschedule` the process ends between pokes."""

    ui_color = "#e6f1f2"
    valid_modes: Iterable[str] = ["poke", "reschedule"]

    def __init__(
        self,
        *,
        poke_interval: float | timedelta = 60,
        timeout: float | timedelta | None = None,
        soft_fail: bool = False,
        mode: str = "poke",
        exponential_backoff: bool = False,
        max_wait: float | timedelta | None = None,
        silent_fail: bool = False,
        never_fail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if soft_fail and never_fail:
            raise ValueError(f"sensor {self.task_id!r} may have soft_fail or never_fail, not both")
        if mode not in self.valid_modes:
            raise BadValue(f"mode of sensor {self.task_id!r} must be 'poke' or 'reschedule', not {mode!r}")
        if timeout is None:
            timeout = conf.getfloat("sensors", "default_timeout", fallback=7 * 24 * 3600)
        self.poke_interval = self._seconds("poke_interval", poke_interval)
        self.timeout = self._seconds("timeout", timeout)
        self.max_wait = None if max_wait is None else timedelta(seconds=self._seconds("max_wait", max_wait))
        self.soft_fail = soft_fail
        self.mode = mode
        self.exponential_backoff = exponential_backoff
        self.silent_fail = silent_fail
        self.never_fail = never_fail

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def poke(self, context: Context) -> bool | PokeReturnValue:
        raise AirflowException(f"{type(self).__name__} must define poke")

    def execute(self, context: Context) -> Any:
        pokes, waited_before, since = 0, 0.0, None
        if self.reschedule:
            pokes = context["task_reschedule_count"]
            since = context["ti"].get_first_reschedule_date(context) or context["ti"].start_date
            waited_before = (timezone.utcnow() - since).total_seconds()
        began = time.monotonic() - waited_before
        while not (answer := self._poke_once(context)):
            pokes += 1
            waited = time.monotonic() - began
            self._check_timeout(waited)
            self._hand_over(context)
            pause = self._get_next_poke_interval(since or began, lambda: time.monotonic() - began, pokes)
            if self.reschedule:
                raise AirflowRescheduleException(timezone.utcnow() + timedelta(seconds=pause))
            time.sleep(pause)
        self.log.info("Success criteria met.")
        return answer.xcom_value if isinstance(answer, PokeReturnValue) else None

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> Any:
        try:
            return super().resume_execution(next_method, next_kwargs, context)
        except (AirflowException, TaskDeferralError) as error:
            if self.soft_fail or self.never_fail:
                raise AirflowSkipException(str(error)) from error
            if isinstance(error, TaskDeferralTimeout):
                raise AirflowSensorTimeout(str(error)) from error
            raise

    def _poke_once(self, context: Context) -> bool | PokeReturnValue:
        try:
            return self.poke(context)
        except AirflowSkipException:
            raise
        except (AirflowFailException, AirflowSensorTimeout, AirflowTaskTimeout) as error:
            if self.soft_fail or self.never_fail:
                raise AirflowSkipException(str(error)) from error
            raise
        except Exception as error:
            if self.silent_fail:
                self.log.exception("The poke failed, and silent_fail carries on")
                return False
            if self.never_fail:
                raise AirflowSkipException(str(error)) from error
            raise

    def _check_timeout(self, waited: float) -> None:
        if waited > self.timeout:
            reason = f"the sensor timed out after {self.timeout:g} s"
            raise AirflowSkipException(reason) if self._skips_on_timeout() else AirflowSensorTimeout(reason)

    def _skips_on_timeout(self) -> bool:
        return self.soft_fail

    def _hand_over(self, context: Context) -> None:
        """Called after each false poke. It raises if the engine takes over the waiting."""

    def _get_next_poke_interval(self, started_at: Any, run_duration: Callable[[], float], poke_count: int) -> float:
        """The seconds to wait after a false poke. Users' sensors override it, under Airflow's name."""
        if not self.exponential_backoff:
            return self.poke_interval
        import hashlib

        # The jitter keeps sensors that started together from poking together.
        seed = hashlib.sha1(f"{self.dag_id}#{self.task_id}#{started_at}#{poke_count}".encode(), usedforsecurity=False)
        shortest = max(int(self.poke_interval * 2.0 ** (min(poke_count, 64) - 2)), 1)
        pause = min(
            shortest + int.from_bytes(seed.digest(), "big") % shortest, max(self.timeout - int(run_duration()), 0)
        )
        return min(pause, self.max_wait.total_seconds()) if self.max_wait else pause

    def _seconds(self, name: str, given: object) -> float:
        seconds = given.total_seconds() if isinstance(given, timedelta) else given
        if not isinstance(seconds, int | float) or not 0 <= seconds <= timedelta.max.total_seconds():
            raise BadValue(
                f"{name} of sensor {self.task_id!r} must be a timedelta or a number of seconds from 0, not {given!r}"
            )
        return float(seconds)


def poke_mode_only(cls: Sensor) -> Sensor:
    """Marks a sensor that keeps state between pokes, and so cannot be rescheduled."""
    if not issubclass(cls, BaseSensorOperator):
        raise ValueError(f"poke_mode_only is for sensors, and {cls.__name__} is not one")

    def refuse_other_modes(_: object, mode: str) -> None:
        if mode != "poke":
            raise ValueError(f"{cls.__name__} works only in mode 'poke', not {mode!r}")

    cls.mode = property(lambda _: "poke", refuse_other_modes)  # type: ignore[assignment]
    return cls
