"""`airflow.utils.yaml` is PyYAML, except for this."""

from __future__ import annotations

from typing import Any

import yaml


def dump(data: Any, **options: Any) -> Any:
    """Writes a tuple as a list, and refuses an object, where PyYAML's `dump` would name their Python classes."""
    return yaml.safe_dump(data, **options)
