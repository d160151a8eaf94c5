"""Operators that wait for a person's answer."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import quote, urlencode

from etesian import timezone
from etesian.authoring.operator import BaseOperator
from etesian.client import engine
from etesian.config.configuration import conf
from etesian.exceptions import (
    AirflowException,
    AirflowOptionalProviderFeatureException,
    HITLRejectException,
    TaskAwaitingInput,
)
from etesian.operators import answers
from etesian.operators.branch import BranchMixIn, SkipMixin
from etesian.operators.editions import warn_as_provider
from etesian.runtime.approvals import HITLUser, upsert_hitl_detail
from etesian.values.params import ParamsDict

if TYPE_CHECKING:
    from etesian.runtime.context import Context

_QUESTION = ("subject", "body", "options", "defaults", "multiple", "assigned_users")


def request_input(**question: Any) -> NoReturn:
    """It imports and then fails in Airflow 3.3 too."""
    raise AirflowOptionalProviderFeatureException("request_input() needs Airflow 3.4: ask in a HITLOperator instead")


class HITLOperator(BaseOperator):
    """Offers `options`, and a form made of the task's own `params`. The answer is its result."""

    template_fields: Collection[str] = ("subject", "body")

    def __init__(
        self,
        *,
        subject: str,
        options: list[str],
        body: str | None = None,
        defaults: str | list[str] | None = None,
        multiple: bool = False,
        params: Mapping[str, Any] | None = None,
        notifiers: Any = None,
        assigned_users: HITLUser | list[HITLUser] | None = None,
        response_timeout: timedelta | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if self.execution_timeout and not response_timeout:
            warn_as_provider("a HITLOperator's execution_timeout is deprecated: give it response_timeout")
            response_timeout, self.execution_timeout = self.execution_timeout, None
        self.response_timeout = response_timeout
        self.subject = subject
        self.body = body
        self.options = options
        self.defaults = [defaults] if isinstance(defaults, str) else defaults
        self.multiple = multiple
        self.notifiers: Sequence[Any] = [notifiers] if callable(notifiers) else notifiers or []
        self.assigned_users = [assigned_users] if isinstance(assigned_users, dict) else assigned_users
        self.params = ParamsDict(ParamsDict(params).beyond(self._dag.params if self._dag else ParamsDict()))
        # A run puts its conf, and in dialect 2 the DAG's params, into `params`. The form stays as it was written.
        self._form = self.params.copy()
        self.hitl_summary_extra: dict[str, Any] = {}
        self.validate_options()
        self.validate_params()
        self.validate_defaults()

    def validate_options(self) -> None:
        answers.validate_options(self.options)

    def validate_params(self) -> None:
        answers.validate_params(self.params)

    def validate_defaults(self) -> None:
        answers.validate_defaults(self.defaults, self.options, self.multiple)

    def validate_chosen_options(self, chosen_options: list[str]) -> None:
        answers.validate_chosen_options(chosen_options, self.options)

    def validate_params_input(self, params_input: Mapping[str, Any]) -> None:
        self.params = self._form.copy()
        answers.validate_params_input(params_input, self.params)

    @property
    def serialized_params(self) -> dict[str, dict[str, Any]]:
        return {name: param.serialize() for name, param in self._form.items()}

    @property
    def hitl_summary(self) -> dict[str, Any]:
        asked = {name: getattr(self, name) for name in _QUESTION}
        return {**asked, "serialized_params": self.serialized_params or None, **self.hitl_summary_extra}

    def execute(self, context: Context) -> Any:
        ti = context.get("ti") or context["task_instance"]
        if engine.in_job() and ti.test_mode:
            raise AirflowException("nobody can answer under `tasks test`, which records nothing; use `dags test`")
        limit = self.response_timeout or None
        self.hitl_summary_extra["timeout_datetime"] = limit and (timezone.utcnow() + limit).isoformat()
        asked = {name: getattr(self, name) for name in _QUESTION}
        upsert_hitl_detail(ti_id=ti.id, params=self.serialized_params, **asked)
        if engine.in_job():
            index = ["--map-index", str(ti.map_index)] if ti.map_index >= 0 else []
            command = ["etesian", "approvals", "respond", ti.dag_id, ti.run_id, ti.task_id, "OPTION", *index]
            self.log.info("Answer with `%s`. The options are %s", shlex.join(command), self.options)
        for notifier in self.notifiers:
            notifier(context)
        raise TaskAwaitingInput(method_name="execute_complete", timeout=limit)

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        if "error" in event:
            self.hitl_summary_extra["error_type"] = event["error_type"]
            self.process_trigger_event_error(event)
        self.validate_chosen_options(event["chosen_options"])
        self.validate_params_input(event["params_input"] or {})
        answer = {
            "chosen_options": event["chosen_options"],
            "params_input": event["params_input"] or {},
            "responded_at": event["responded_at"],
            "responded_by_user": event["responded_by_user"],
        }
        user = answer["responded_by_user"]
        self.log.info("%s chose %s", user["name"] if user else "The timeout", answer["chosen_options"])
        self.hitl_summary_extra |= {**answer, "responded_at": answer["responded_at"].isoformat()}
        return answer

    def process_trigger_event_error(self, event: dict[str, Any]) -> None:
        answers.raise_for_error_event(event)

    def generate_link_to_ui(
        self,
        *,
        task_instance: Any,
        base_url: str | None = None,
        options: str | list[str] | None = None,
        params_input: dict[str, Any] | None = None,
    ) -> str:
        """The address of the question's page, with these choices filled in."""
        chosen = [options] if isinstance(options, str) else options or []
        self.validate_chosen_options(chosen)
        if unknown := sorted((params_input or {}).keys() - set(self._form)):
            raise ValueError(f"task {self.task_id!r} has no param {unknown[0]!r}")
        ti = task_instance
        query = {**({"_options": chosen} if chosen else {}), **(params_input or {}), "map_index": ti.map_index}
        base = (base_url or conf.get("api", "base_url", fallback=None) or "http://localhost:8080").rstrip("/")
        run = quote(ti.run_id, safe=":+")
        return f"{base}/dags/{ti.dag_id}/runs/{run}/tasks/{ti.task_id}/required_actions?{urlencode(query)}"

    @staticmethod
    def generate_link_to_ui_from_context(*, context: Context, **link: Any) -> str:
        if not isinstance(task := context["task"], HITLOperator):
            raise ValueError(f"task {task.task_id!r} is no HITLOperator, so it has no question to link to")
        return task.generate_link_to_ui(task_instance=context.get("ti") or context["task_instance"], **link)


class ApprovalOperator(HITLOperator, SkipMixin):
    """Offers "Approve" and "Reject". A rejection skips the tasks below."""

    inherits_from_skipmixin = True
    FIXED_ARGS = ["options", "multiple"]
    APPROVE = "Approve"
    REJECT = "Reject"

    def __init__(
        self, *, ignore_downstream_trigger_rules: bool = False, fail_on_reject: bool = False, **kwargs: Any
    ) -> None:
        for name in self.FIXED_ARGS:
            if name in kwargs:
                raise ValueError(f"ApprovalOperator takes no {name!r}; use HITLOperator for other choices")
        super().__init__(options=[self.APPROVE, self.REJECT], **kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules
        self.fail_on_reject = fail_on_reject
        self.hitl_summary_extra.update(
            ignore_downstream_trigger_rules=ignore_downstream_trigger_rules, fail_on_reject=fail_on_reject
        )

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        answer = super().execute_complete(context, event)
        self.hitl_summary_extra["approved"] = approved = answer["chosen_options"][0] == self.APPROVE
        if not approved:
            if self.fail_on_reject:
                raise HITLRejectException("it was rejected, and has fail_on_reject")
            below = self.get_flat_relatives(upstream=False) if self.ignore_downstream_trigger_rules else None
            if tasks := [task for task in below or self.downstream_list if not task.is_teardown]:
                self.skip(ti=context["ti"], tasks=tasks)
        return answer


class HITLBranchOperator(HITLOperator, BranchMixIn):
    """Follows the tasks that the chosen options name, directly or through `options_mapping`."""

    inherits_from_skipmixin = True

    def __init__(self, *, options_mapping: dict[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options_mapping = options_mapping or {}
        self.validate_options_mapping()
        self.hitl_summary_extra["options_mapping"] = self.options_mapping

    def validate_options_mapping(self) -> None:
        for option, task_id in self.options_mapping.items():
            if option not in self.options:
                raise ValueError(f"options_mapping of task {self.task_id!r} has {option!r}, which is not an option")
            if not isinstance(task_id, str):
                raise ValueError(f"options_mapping of task {self.task_id!r} must give a task id for {option!r}")

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        chosen = super().execute_complete(context, event)["chosen_options"]
        branches = [self.options_mapping.get(option, option) for option in chosen]
        self.hitl_summary_extra["branches_to_execute"] = branches
        return self.do_branch(context=context, branches_to_execute=branches)


class HITLEntryOperator(HITLOperator):
    """Asks only for its form to be filled in."""

    OK = "OK"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**(kwargs if "options" in kwargs else {"options": [self.OK], "defaults": [self.OK], **kwargs}))
