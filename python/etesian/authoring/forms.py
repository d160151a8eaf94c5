"""What a form needs to know of params."""

from __future__ import annotations

import json
from typing import Any

from etesian.authoring.params import ParamsDict


def param_forms(params: ParamsDict) -> list[dict[str, Any]]:
    return [
        {
            "name": str(name),
            "default": _exact_text(param.value),
            "description": None if param.description is None else str(param.description),
            "schema": json.loads(_exact_text(param.schema) or "{}"),
        }
        for name, param in params.items()
    ]


def _exact_text(value: Any) -> str | None:
    """None unless a form can send the value back unchanged, so also for a tuple, a date, NaN or no default."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return None
    return text if json.loads(text) == value else None
