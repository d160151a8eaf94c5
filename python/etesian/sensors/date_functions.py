"""Telling whether an `execution_date_fn` must give the same answer at every poke."""

from __future__ import annotations

import builtins
import datetime
import dis
from types import CodeType, FunctionType, ModuleType
from typing import Any

# The packages whose values and classes can be trusted, as long as only the attributes below are taken from them.
_DATE_PACKAGES = {"datetime", "dateutil", "pendulum", "zoneinfo"}
# None of these reads a clock, a file or a server.
_ATTRIBUTES = {
    *("year", "month", "day", "hour", "minute", "second", "microsecond", "days", "seconds", "tzinfo"),
    *("weekday", "isoweekday", "day_of_week", "days_in_month", "date", "time", "datetime", "timedelta", "duration"),
    *("add", "subtract", "replace", "set", "at", "on", "start_of", "end_of", "combine", "relativedelta"),
    *("timezone", "utc", "UTC", "astimezone", "in_timezone", "in_tz", "instance", "fromisoformat", "strptime"),
    *("logical_date", "execution_date", "data_interval_start", "data_interval_end", "get", "append"),
}
_BUILTINS = (abs, divmod, int, len, list, max, min, range, reversed, sorted, str, tuple)


def is_date_arithmetic(function: object, seen: tuple[object, ...] = ()) -> bool:
    """Whether its code only computes with its arguments, constants and dates. Anything unknown counts against it."""
    if not isinstance(function, FunctionType) or function in seen:
        return False
    try:
        values = [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:
        return False
    values += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL":
                values.append(function.__globals__.get(step.argval, getattr(builtins, step.argval, None)))
            elif step.opcode in dis.hasname and (
                step.opname not in ("LOAD_ATTR", "LOAD_METHOD") or step.argval not in _ATTRIBUTES
            ):
                return False
    return all(_is_fixed(value, (*seen, function)) for value in values)


def _is_fixed(value: Any, seen: tuple[object, ...]) -> bool:
    if value is None or type(value) in (bool, int, float, str) or any(value is known for known in _BUILTINS):
        return True
    if isinstance(value, (datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo)):
        return True
    if type(value) is tuple:
        return all(_is_fixed(item, seen) for item in value)
    if isinstance(value, (ModuleType, type)):
        module = value.__module__ if isinstance(value, type) else value.__name__
        return module.partition(".")[0] in _DATE_PACKAGES
    return is_date_arithmetic(value, seen)
