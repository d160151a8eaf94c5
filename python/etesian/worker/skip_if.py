"""`skip_if=`: a test that skips a task whose work is already done."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from etesian.authoring import skip_tests
from etesian.exceptions import AirflowException, AirflowSkipException
from etesian.runtime import templating
from etesian.runtime.context import Context
from etesian.utils.operator_helpers import determine_kwargs
from etesian.worker.output import log

_COULD_NOT_RUN = (126, 127)


def check(task: Any, context: Context) -> None:
    """Raises AirflowSkipException if the test holds."""
    test = skip_tests.of_task(task)
    if test is not None and (_shell_test(test, task, context) if isinstance(test, str) else _call(test, context)):
        raise AirflowSkipException("its skip_if holds")


def _call(test: Callable[..., Any], context: Context) -> bool:
    first = next(iter(inspect.signature(test).parameters.values()), None)
    # A first parameter that no member of the context could fill is meant for the context itself.
    if (
        first is not None
        and first.kind in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD)
        and (first.default is first.empty or first.name == "context")
        and first.name not in context
        # These are missing from a run that has no logical date, which must not pass for a true test.
        and first.name not in ("ds", "ds_nodash", "ts", "ts_nodash", "logical_date", "execution_date")
        and not first.name.startswith("data_interval_")
    ):
        verdict = test(context, **determine_kwargs(test, [context], context))
    else:
        verdict = test(**determine_kwargs(test, (), context))
    if inspect.iscoroutine(verdict):
        import asyncio

        verdict = asyncio.run(verdict)
    return bool(verdict)


def _shell_test(template: str, task: Any, context: Context) -> bool:
    import subprocess

    from etesian.hooks.subprocess import with_airflow_command
    from etesian.operators.bash import BashOperator, bash_program

    # `test -e $FILE` is true when FILE is unset, so the test has to see what the task's own command would.
    env, cwd = (task.get_env(context), task.cwd) if isinstance(task, BashOperator) else (None, None)
    command = templating.render_value(template, context, templating.jinja_environment(task.dag, force_sandboxed=True))
    log.info("Running skip_if: %s", command)
    status = subprocess.run([bash_program(), "-c", command], env=with_airflow_command(env), cwd=cwd).returncode
    # Going on would redo work that may be done, without anyone learning that the test is broken.
    if status in _COULD_NOT_RUN or status < 0:
        raise AirflowException(f"the skip_if command could not run to its end (status {status}): {command}")
    log.info("skip_if exited with status %s", status)
    return status == 0
