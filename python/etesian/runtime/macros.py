"""`macros` in templates. A plugin's macros are under the plugin's name."""

from __future__ import annotations

import importlib
import json as json
import time as time
from datetime import datetime as datetime
from datetime import timedelta as timedelta
from random import random as random
from typing import Any


def ds_add(ds: str, days: int) -> str:
    """Moves a `YYYY-MM-DD` date by a number of days."""
    return (datetime.strptime(str(ds), "%Y-%m-%d") + timedelta(days)).strftime("%Y-%m-%d") if days else str(ds)


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds_format_locale(ds: str, input_format: str, output_format: str, locale: Any = None) -> str:
    """`output_format` is a pattern of Babel, which must be installed."""
    babel = importlib.import_module("babel.dates")
    moment = datetime.strptime(str(ds), input_format)
    return str(babel.format_datetime(moment, output_format, locale=locale or babel.LC_TIME or "en_US"))


def datetime_diff_for_humans(dt: datetime, since: Any = None) -> str:
    import pendulum

    return pendulum.instance(dt).diff_for_humans(since)


def __getattr__(name: str) -> Any:
    if name in ("uuid", "yaml"):
        return importlib.import_module(name)
    if name == "dateutil":
        for part in ("parser", "relativedelta", "rrule", "tz"):
            importlib.import_module(f"dateutil.{part}")
        return importlib.import_module(name)
    if not name.startswith("_"):
        from etesian.config.plugins import plugin_macros

        if found := plugin_macros(name):
            return found
    raise AttributeError(f"there is no macro '{name}', and no plugin of that name")
