"""The classes of `airflow.utils.json`, for `json.dumps(cls=...)` and `json.loads(cls=...)`."""

from __future__ import annotations

import json
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from etesian import timezone
from etesian.runtime import serialization


class XComEncoder(json.JSONEncoder):
    """As in Airflow, a tuple inside a list or a dict is read back as a list."""

    def default(self, o: Any) -> Any:
        return serialization.serialize(o)

    def encode(self, o: Any) -> str:
        return super().encode(self.default(o) if isinstance(o, tuple) else o)


class XComDecoder(json.JSONDecoder):
    def decode(self, s: str, *args: Any) -> Any:
        return serialization.loads(s)


class WebEncoder(json.JSONEncoder):
    """Writes dates and numbers plainly, and so cannot be read back."""

    def default(self, o: Any) -> Any:
        if isinstance(o, date):
            return (timezone.convert_to_utc(o) if isinstance(o, datetime) and not o.tzinfo else o).isoformat()
        if isinstance(o, bytes):
            return o.decode("unicode_escape")
        try:
            stored = serialization.serialize(o)
        except TypeError:
            return repr(o)
        if isinstance(o, Decimal):
            return float(o) if isinstance(stored["__data__"], str) else stored["__data__"]
        return stored["__data__"] if type(o).__module__ == "numpy" else stored
