"""The classes of `airflow.utils.json`, for `json.dumps(cls=...)` and `json.loads(cls=...)`."""

from __future__ import annotations

import json
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from etesian import timezone
from etesian.runtime import serialization


class XComEncoder(json.JSONEncoder):
    def encode(self, o: Any) -> str:
        return super().encode(serialization.serialize(o))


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
        stored = serialization.serialize(o)
        return float(o) if isinstance(o, Decimal) and isinstance(stored["__data__"], str) else stored["__data__"]
