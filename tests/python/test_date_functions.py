"""The engine takes over a wait only if the sensor's `execution_date_fn` cannot change its answer."""

import functools
from datetime import datetime, timedelta
from pathlib import Path

import pendulum
import pytest
from dateutil.relativedelta import relativedelta
from pendulum import now

from etesian.sensors.date_functions import is_date_arithmetic

LAG = timedelta(hours=2)
TRIED = []


def last_friday(day):
    return day - timedelta(days=(day.weekday() - 4) % 7)


def imports(day):
    import time

    return day if time else None


def shifted_by(hours):
    return lambda day: day.subtract(hours=hours)


@pytest.mark.parametrize(
    "function",
    [
        lambda day: day - LAG,
        lambda day: last_friday(day).replace(hour=0) - relativedelta(months=1),
        lambda day, **context: [context["data_interval_end"].add(hours=hour) for hour in range(24)],
        lambda day: pendulum.datetime(day.year, day.month, 1),
        shifted_by(3),
    ],
)
def test_arithmetic_is_recognised(function):
    assert is_date_arithmetic(function)


@pytest.mark.parametrize(
    "function",
    [
        lambda day: datetime.now(day.tzinfo),
        lambda day: [pendulum.today() for _ in range(2)],
        lambda day: now(),
        lambda day, clock=now: clock(),
        lambda day: datetime.fromisoformat(Path("day").read_text()),
        lambda day: day - timedelta(days=len(TRIED)),
        imports,
        functools.partial(last_friday),
    ],
)
def test_anything_else_is_called_at_every_poke(function):
    assert not is_date_arithmetic(function)
