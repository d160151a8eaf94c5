"""Lets a pytest suite import etesian's `airflow` package.

Where Apache Airflow is installed too, a suite keeps getting that unless it asks: with `pytest --etesian`, or with
`etesian = true` among its pytest settings.
"""

from __future__ import annotations

import importlib.util
import sys
from typing import TYPE_CHECKING

import etesian

if TYPE_CHECKING:
    import pytest

_HELP = "make `import airflow` give etesian's package, although Apache Airflow is installed"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--etesian", action="store_true", help=_HELP)
    parser.addini("etesian", _HELP, type="bool", default=False)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Runs before any conftest.py, since those often import airflow."""
    if early_config.known_args_namespace.etesian or early_config.getini("etesian"):
        loaded = getattr(sys.modules.get("airflow"), "__file__", None)
        if loaded and not loaded.startswith(etesian.COMPAT_FOLDER):
            import pytest

            raise pytest.UsageError("another plugin has imported Apache Airflow; run `etesian python -m pytest`")
        etesian.activate()
    elif "airflow" not in sys.modules and not _airflow_is_installed():
        # Last on the path, where it can hide nothing.
        sys.path.append(etesian.COMPAT_FOLDER)


def _airflow_is_installed() -> bool:
    # Providers alone make a namespace package, which has no origin.
    spec = importlib.util.find_spec("airflow")
    return spec is not None and spec.origin is not None
