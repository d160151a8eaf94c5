"""Putting a question to people, and reading their answer. The engine does the waiting."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime
from types import SimpleNamespace
from typing import Any, NamedTuple, TypedDict

from etesian.client import engine
from etesian.exceptions import ParamValidationError
from etesian.runtime import trigger_values
from etesian.runtime.records import read_instant
from etesian.values.params import Param, ParamsDict


class HITLUser(TypedDict):
    id: str
    name: str


class HITLTriggerEventSuccessPayload(TypedDict, total=False):
    chosen_options: list[str]
    params_input: dict[str, Any]
    responded_by_user: HITLUser | None
    responded_at: datetime
    timedout: bool


class HITLTriggerEventFailurePayload(TypedDict):
    error: str
    error_type: str


class Answer(NamedTuple):
    """The state of a question. One that the timeout has answered has no user."""

    response_received: bool
    responded_by_user: Any
    responded_at: datetime | None
    chosen_options: list[str] | None
    params_input: dict[str, Any]

    @classmethod
    def of(cls, approval: Mapping[str, Any]) -> Answer:
        user, at = approval["responded_by"], read_instant(approval["responded_at"])
        form = json.loads(approval["params_input"])
        return cls(bool(at), user and SimpleNamespace(**user), at, approval["chosen_options"], form)


def get_hitl_detail_content_detail(ti_id: Any) -> Answer:
    """For the task whose code or trigger is running."""
    return Answer.of(engine.request("approval.get"))


def update_hitl_detail_response(ti_id: Any, chosen_options: list[str], params_input: Mapping[str, Any]) -> Answer:
    """Answers the task's own question, unless someone has done so."""
    text = json.dumps(trigger_values.as_json(params_input))
    return Answer.of(engine.request("approval.answer", chosen_options=list(chosen_options), params_input=text))


def upsert_hitl_detail(
    ti_id: Any,
    options: list[str],
    subject: str,
    body: str | None = None,
    defaults: list[str] | None = None,
    multiple: bool = False,
    params: Mapping[str, Any] | None = None,
    assigned_users: list[HITLUser] | None = None,
) -> None:
    """Records the question of the task that is running. It can be answered from then on."""
    form = trigger_values.as_json({name: as_field(given) for name, given in (params or {}).items()})
    engine.request(
        "approval.ask",
        subject=str(subject),
        body=None if body is None else str(body),
        options=list(options),
        defaults=defaults,
        multiple=bool(multiple),
        params=json.dumps(form),
        default_input=json.dumps({name: field["value"] for name, field in form.items()}),
        assigned_users=[{"id": str(user["id"]), "name": str(user["name"])} for user in assigned_users or ()],
    )


def as_field(given: Any) -> Any:
    is_field = isinstance(given, dict) and {"value", "description", "schema"} <= given.keys()
    return given if is_field else Param(given).serialize()


def event_of(answer: Answer) -> Mapping[str, Any]:
    if not answer.responded_at or not answer.response_received:
        return HITLTriggerEventFailurePayload(error="nobody answered in time", error_type="timeout")
    user = answer.responded_by_user
    return HITLTriggerEventSuccessPayload(
        chosen_options=list(answer.chosen_options or ()),
        params_input=answer.params_input or {},
        responded_at=answer.responded_at,
        responded_by_user=user and HITLUser(id=user.id, name=user.name),
        timedout=user is None,
    )


def check_answer(job: Mapping[str, Any]) -> dict[str, Any]:
    """The `check_answer` job of docs/protocol.md."""
    form, given = json.loads(job["params"]), json.loads(job["input"])
    if unknown := sorted(given.keys() - form.keys()):
        return {"error": f"the form has no field {unknown[0]!r}; it has {', '.join(map(repr, form)) or 'none'}"}
    params = ParamsDict({name: Param(schema=field["schema"]) for name, field in form.items()})
    try:
        for name, field in form.items():
            params[name] = given.get(name, field["value"])
    except ParamValidationError as error:
        return {"error": str(error)}
    return {"input": json.dumps(params.dump())}
