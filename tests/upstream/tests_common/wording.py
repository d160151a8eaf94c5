"""A pytest plugin that lets a test go on under etesian when only the `match` of `raises` or `warns` fails.

It fails all the same, but at its end. So a test whose error is ONLY_WORDING has passed its other assertions.
"""

import os

import pytest
from _pytest.raises import AbstractRaises
from _pytest.recwarn import WarningsChecker

ONLY_WORDING = "only the wording of a message differs"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    if os.environ["UPSTREAM_SIDE"] != "etesian":
        return (yield)
    check_match, leave, differences = AbstractRaises._check_match, WarningsChecker.__exit__, []

    def check_leniently(raises, error):
        if not check_match(raises, error):
            differences.append(error)
            raises._fail_reason = None
        return True

    def leave_leniently(warns, *error):
        if warns.match_expr and not any(map(warns.matches, warns)):
            differences.append(warns.match_expr)
            warns.match_expr = None
        return leave(warns, *error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(AbstractRaises, "_check_match", check_leniently)
        patch.setattr(WarningsChecker, "__exit__", leave_leniently)
        result = yield
    if differences:
        pytest.fail(f"{ONLY_WORDING}: {differences[0]}", pytrace=False)
    return result
