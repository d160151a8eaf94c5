"""A pytest plugin that runs only the tests that run.py asks for, and tells it what became of each."""

import json
import os
import re
from pathlib import Path

import pytest

_outcomes = {}


def pytest_make_parametrize_id(val):
    """Some tests take an SSH key that is made anew in each run."""
    if type(val) is str and re.search(key := r"AAAAC3NzaC1lZDI1NTE5[\w+/]+", val):
        return re.sub(key, "KEY", val)
    return None


def pytest_collection_modifyitems(items):
    if listed := os.environ.get("UPSTREAM_ONLY"):
        only = set(json.loads(Path(listed).read_text()))
        items[:] = [item for item in items if item.nodeid in only or item.nodeid.partition("::")[0] in only]


def _summary(report):
    errors = re.findall(r"^E +(\S.*)", report.longreprtext, re.MULTILINE)
    crash = getattr(report.longrepr, "reprcrash", None)
    text = crash.message if crash else (errors or [report.longreprtext])[-1]
    return re.sub(r" \(/\S+\)", "", text.partition("\n")[0])[:200] or "failed"


def pytest_collectreport(report):
    if report.nodeid.endswith(".py") and not report.passed:
        _outcomes[report.nodeid] = "skipped" if report.skipped else _summary(report)


def pytest_runtest_logreport(report):
    if report.failed:
        _outcomes[report.nodeid] = _summary(report)
    elif report.skipped or report.when == "call":
        _outcomes[report.nodeid] = report.outcome


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish():
    Path(os.environ["UPSTREAM_OUTCOMES"]).write_text(json.dumps(_outcomes))
