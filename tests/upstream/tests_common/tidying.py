"""A pytest plugin for the standard provider's tests under etesian, which has none of Airflow's tables to prepare.

Their `setup_method` and `teardown_method` add and delete rows of those. So that the tests themselves are judged, these
steps get a session that does nothing, and the runs that a test has made are forgotten after it.
"""

import contextlib
import os
from unittest import mock

import pytest

from tests_common.sides import side


def _without_tables(item):
    applies = os.environ["UPSTREAM_SIDE"] == "etesian" and "providers_standard" in item.config.rootpath.name
    if not (applies and hasattr(item.module, "create_session")):
        return contextlib.nullcontext()
    side.forget_runs()
    names = [name for name in ("create_session", "delete", "DagModel", "Log") if hasattr(item.module, name)]
    return mock.patch.multiple(item.module, **{name: mock.MagicMock() for name in names})


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with _without_tables(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    with _without_tables(item):
        return (yield)
