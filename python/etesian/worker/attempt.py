"""One attempt at a task: from rendering its templates to its outcome."""

from __future__ import annotations

import functools
import inspect
import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from etesian import dialect as dialects
from etesian import exceptions
from etesian.authoring import mapping, refusals
from etesian.authoring.operator import BaseOperator
from etesian.authoring.sequences import pages_of
from etesian.client import engine
from etesian.client.channel import Message
from etesian.operators.native import WaitInEngine, runs_as_shipped
from etesian.runtime import state_store, templating, xcom, xcom_backends
from etesian.runtime.alerts import callbacks_of
from etesian.runtime.context import Context, Later, context_to_airflow_vars, set_current_context
from etesian.runtime.model import commit_what_is_left
from etesian.runtime.records import write_instant
from etesian.runtime.task_instance import TaskInstance
from etesian.values.assets import references
from etesian.values.params import ParamsDict, process_params
from etesian.worker import deferring, interruptions, rendered, skip_if
from etesian.worker.output import log, log_failure, summary

# The callbacks that may follow each outcome.
_EVENTS = {"success": ("success",), "skipped": ("skipped",), "failed": ("retry", "failure"), "fatal": ("failure",)}


class Attempt:
    def __init__(self, ti: TaskInstance, env: Any) -> None:
        self.ti = ti
        self.error: BaseException | None = None
        self._defined_task = ti.task
        self._env = env
        self._deadline = interruptions.Deadline()
        self._xcoms: list[tuple[str, str]] = []
        self._length: int | None = None
        self._changed_outlets: list[Message] | None = None
        self._has_context = False
        self._was_killed = False

    def run(self) -> Message:
        """Returns the *result* of docs/protocol.md."""
        try:
            with interruptions.on_termination(self._on_kill):
                try:
                    self._run_steps()
                    if self._was_killed:
                        # A bare `except:` caught the stop, so some of the work was cut short.
                        raise exceptions.AirflowTaskTerminated("the task was told to stop (SIGTERM), and then returned")
                    commit_what_is_left()
                except BaseException:
                    if not self._was_killed:
                        commit_what_is_left(after_failure=True)
                    self._let_commands_end()
                    raise
            result: Message = {"outcome": "success"}
        except BaseException as error:
            result = self._outcome_of(error) | {"timed_out": self._deadline.passed}
        if result["outcome"] in ("success", "wait") and self.ti.outlet_events:
            try:
                result["asset_events"] = self.ti.outlet_events.report()
            except TypeError as error:
                result = self._outcome_of(error)
        if result["outcome"] in ("success", "wait"):
            result["xcoms"] = self._xcoms
        if result["outcome"] == "success" and self._length is not None:
            result["length"] = self._length
        if result["outcome"] == "success" and self._changed_outlets is not None:
            result["outlets"] = self._changed_outlets
        if self.ti.skipped_task_ids:
            result["skip"] = self.ti.skipped_task_ids
        events = _EVENTS.get(result["outcome"], ())
        listened = events and self.ti.job.get("listeners")
        if self._has_context and (listened or any(callbacks_of(self.ti.task, event) for event in events)):
            result["stay"] = True
            result["helpers"] = _resource_trackers()
        return result

    def render(self) -> Context:
        """Gives the instance a copy of its task with the templates rendered."""
        self.ti.task = task = self._defined_task.prepare_for_execution()
        if text := self.ti.job.get("task_params"):
            _change_params(task, json.loads(text))
        context = self.ti.get_template_context()
        self._has_context = True
        if isinstance(task, mapping.MappedOperator):
            with set_current_context(context):
                self.ti.task = task = task.for_instance(context)
            context["params"] = process_params(task.dag, task, self.ti.dag_run.conf)
        if task.expansion:
            context["expanded_ti_count"] = Later(functools.partial(task.expansion.length, context))
        context["task"] = task
        if dialects.switch("task_params_include_the_conf", self.ti.dialect):
            task.params = context["params"]
        elif overridden := [name for name in self.ti.dag_run.conf if name in task.params]:
            _change_params(task, {name: context["params"][name] for name in overridden})
        if task._renders_native() is not None:
            self._env = task.get_template_env()
        with set_current_context(context):
            self.ti.render_templates(context, self._env)
        os.environ.update(context_to_airflow_vars(context, in_env_var_format=True))
        return context

    def _run_steps(self) -> None:
        context = self.render()
        if self.ti.job.get("dry_run"):
            for name in templating.field_names(self.ti.task):
                log.info("Dry run. %s: %s", name, getattr(self.ti.task, name))
            return
        self._refuse_what_an_executor_would_drop()
        for discarded in self.ti.job.get("discarded_xcoms", ()):
            xcom_backends.purge(discarded["value"], xcom.place_of(self.ti, discarded["key"]))
        in_document = references(self._defined_task.outlets)
        is_fresh = not self.ti.job.get("resume")
        rendered.report_fields(self.ti)
        with set_current_context(context), rendered.reporting_at_end(self.ti, context, self._env):
            if self.ti.job.get("listeners"):
                from etesian.worker import listeners

                listeners.tell_of_attempt(self.ti)
            if is_fresh and (wait := deferring.wait_at_start(self.ti.task, context)):
                skip_if.check(self.ti.task, context)
                raise WaitInEngine(wait)
            self._before_execute(context)
            try:
                self._deadline.start(self._time_left())
                if is_fresh:
                    skip_if.check(self.ti.task, context)
                result = self._execute(context)
            except exceptions.AirflowTaskTimeout:
                self._on_kill()
                raise
            finally:
                self._deadline.stop()
            self._after_execute(context, result)
            state_store.clear_backends_after_success(self.ti)
        at_end = references(self.ti.task.outlets)
        # Cosmos adds an alias by the dialect, which the load may not have known yet: see loading/cosmos.py.
        if at_end != in_document or ("cosmos" in sys.modules and at_end):
            self._changed_outlets = at_end

    def _refuse_what_an_executor_would_drop(self) -> None:
        job = self.ti.job
        is_test = job.get("test_mode") or job.get("in_process") or job.get("run", {}).get("is_test")
        if not is_test and (refused := refusals.of_running(self.ti.task)):
            raise exceptions.AirflowFailException(f"{refused}: {refused.fix}")

    def _call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """A step that yields Metadata is a generator, which does nothing until it is run."""
        result = function(*args, **kwargs)
        is_step = inspect.isgenerator(result) and inspect.isgeneratorfunction(inspect.unwrap(function))
        return self.ti.outlet_events.collect(result) if is_step else result

    def _before_execute(self, context: Context) -> None:
        task = self.ti.task
        if task._pre_execute_hook:
            self._call(task._pre_execute_hook, context)
        self._call(task.pre_execute, context)
        for callback in task.on_execute_callback:
            try:
                self._call(callback, context)
            except Exception as error:
                log_failure("An on_execute_callback failed. The task runs all the same", error)

    def _time_left(self) -> timedelta | None:
        limit: timedelta | None = self.ti.task.execution_timeout
        if (
            limit
            and self.ti.job.get("resume")
            and dialects.switch("execution_timeout_spans_deferrals", self.ti.dialect)
        ):
            return limit - timedelta(seconds=time.time() - self.ti.start_date.timestamp())
        return limit

    def _execute(self, context: Context) -> Any:
        task = self.ti.task
        try:
            if resume := self.ti.job.get("resume"):
                return self._call(task.resume_execution, *deferring.next_call(resume), context)
            return self._call(task.execute, context=context)
        except (exceptions.TaskDeferred, exceptions.TaskAwaitingInput) as deferred:
            raise WaitInEngine(deferring.wait_after(deferred, task)) from None
        except exceptions.DagRunTriggerException as order:
            from etesian.operators.trigger_dagrun import carry_out

            return carry_out(order, task, context)
        except SystemExit as error:
            if error.code in (None, 0) and dialects.switch("exit_zero_is_success", self.ti.dialect):
                return None
            raise

    def _after_execute(self, context: Context, result: Any) -> None:
        task = self.ti.task
        overridden = getattr(task.post_execute, "__func__", None) is not BaseOperator.post_execute
        push_first = dialects.switch("result_is_pushed_before_post_execute", self.ti.dialect)
        if push_first:
            self._keep(result, at_once=overridden or bool(task._post_execute_hook))
        if task._post_execute_hook:
            self._call(task._post_execute_hook, context, result)
        if overridden:
            # Airflow 3.1 passes no result, so an override written for it may not take one.
            takes_result = len(inspect.signature(task.post_execute).parameters) > 1
            self._call(task.post_execute, *((context, result) if takes_result else (context,)))
        if not push_first:
            self._keep(result, at_once=False)

    def _keep(self, result: Any, at_once: bool) -> None:
        """Makes XComs of the result. They go with the outcome, in one commit, if they fit in one message."""
        task = self.ti.task
        self._length = mapping.length_of_result(task, result)
        if result is None or not task.do_xcom_push:
            return
        if task.multiple_outputs and not isinstance(result, Mapping):
            raise TypeError(f"with multiple_outputs the task must return a dict, not a {type(result).__name__}")
        values = [*(result.items() if task.multiple_outputs else ()), (xcom.XCOM_RETURN_KEY, result)]
        if task._is_mapped_over and not task.expansion and not xcom_backends.backend():
            values[:0] = pages_of(result)
        pairs = [(key, xcom.to_text(value, xcom.place_of(self.ti, key))) for key, value in values]
        if at_once or sum(xcom.size_in_message(text) for _, text in pairs) > xcom.MAX_XCOM_SIZE:
            for key, text in pairs:
                xcom.put_text(text, xcom.place_of(self.ti, key))
        else:
            self._xcoms = pairs

    def _let_commands_end(self) -> None:
        """After a timeout or SIGTERM, logs what commands print on their way out. The engine signals all the rest."""
        hooks = sys.modules.get("etesian.hooks.subprocess")
        groups = hooks.stopping_groups() if hooks else []
        if not (groups or self._was_killed or self._deadline.passed):
            return
        interruptions.disarm()
        engine.notify({"op": "stopping", "signalled_groups": groups})
        if hooks:
            hooks.wait_for_stopping_commands()

    def _has_done_nothing(self, error: BaseException) -> bool:
        """Whether the error is a lack of room for a plain Bash task's command, before which no user's code has run."""
        from etesian.hooks.subprocess import NoRoomToStart
        from etesian.operators.bash import BashOperator

        task = self.ti.task
        is_plain = type(task) is BashOperator and runs_as_shipped(task)
        return (
            isinstance(error, NoRoomToStart) and is_plain and not (task._pre_execute_hook or task.on_execute_callback)
        )

    def _on_kill(self) -> None:
        self._was_killed = True
        interruptions.disarm()
        try:
            self.ti.task.on_kill()
        except Exception as error:
            log_failure("on_kill failed", error)

    def _outcome_of(self, error: BaseException) -> Message:
        if isinstance(error, WaitInEngine):
            return {"outcome": "wait", "wait": json.loads(json.dumps(error.condition, default=write_instant))}
        if isinstance(error, exceptions.AirflowRescheduleException) and isinstance(error.reschedule_date, datetime):
            return {"outcome": "reschedule", "reschedule_at": write_instant(error.reschedule_date)}
        if isinstance(error, exceptions.DownstreamTasksSkipped):
            self.ti.skip(each if isinstance(each, str) else each[0] for each in error.tasks)
            return {"outcome": "success"}
        if isinstance(error, exceptions.AirflowSkipException):
            reason = summary(error).partition(": ")[2] or "it raised AirflowSkipException"
            log.info("Skipping the task: %s", error if str(error) else reason)
            return {"outcome": "skipped", "error": reason}
        if isinstance(error, OSError) and self._has_done_nothing(error) and not self.ti.job.get("in_process"):
            return {"outcome": "not_started", "error": error.strerror, "shortage": True}
        self.error = error
        log_failure("The task failed", error)
        fatal = isinstance(error, exceptions.AirflowFailException | exceptions.AirflowSensorTimeout)
        result: Message = {"outcome": "fatal" if fatal else "failed", "error": summary(error)}
        was_stopped = isinstance(error, exceptions.AirflowTaskTerminated) or (
            self._was_killed and not self._deadline.passed
        )
        if self.ti.task.has_retry_policy and not fatal and not was_stopped:
            from etesian.worker import retrying

            result["retry_decision"] = retrying.decision_on(error, self.ti)
        return result


def _resource_trackers() -> list[int]:
    """Those of multiprocessing and joblib. They ignore SIGTERM and end with this process, so none can wait for them."""
    modules = [module for name, module in list(sys.modules.items()) if name.endswith(".resource_tracker")]
    return [pid for module in modules if (pid := getattr(getattr(module, "_resource_tracker", None), "_pid", None))]


def _change_params(task: Any, values: dict[str, Any]) -> None:
    task.params = ParamsDict(task.params)
    task.params.update(values)
