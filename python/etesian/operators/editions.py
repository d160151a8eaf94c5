"""One class here stands for both Airflow 2's operator and the standard provider's. They differ a little in tests."""

from __future__ import annotations

import sys
import warnings
from typing import Any

from etesian.exceptions import AirflowProviderDeprecationWarning

_PROVIDER = "airflow.providers.standard"


def is_airflow_3(task: Any) -> bool:
    """A task that is in no DAG has no dialect, so then it counts whether anything has imported the provider."""
    dialect = getattr(getattr(task, "_dag", None), "dialect", None)
    return dialect == 3 if isinstance(dialect, int) else _PROVIDER in sys.modules


def warn_as_provider(message: str) -> None:
    """Airflow 2 has not deprecated it, and a suite written for that may turn warnings into errors."""
    if _PROVIDER in sys.modules:
        warnings.warn(message, AirflowProviderDeprecationWarning, stacklevel=3)
