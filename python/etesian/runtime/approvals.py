"""Putting a question to people, and reading their answer. The engine does the waiting."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict

from etesian import timezone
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


class HITLTrigger:
    """Deferring to it waits for the answer to the task's question. It never runs, so only its timeout counts."""

    def __init__(
        self,
        *,
        ti_id: Any,
        options: list[str],
        params: Mapping[str, Any],
        timeout_datetime: datetime | None,
        defaults: list[str] | None = None,
        multiple: bool = False,
        poke_interval: float = 5,
    ) -> None:
        self.timeout_datetime = timeout_datetime

    def time_left(self) -> timedelta | None:
        if self.timeout_datetime is None:
            return None
        return timedelta(seconds=self.timeout_datetime.timestamp() - timezone.utcnow().timestamp())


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
    form = trigger_values.as_json({name: _as_field(given) for name, given in (params or {}).items()})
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


def _as_field(given: Any) -> Any:
    is_field = isinstance(given, dict) and {"value", "description", "schema"} <= given.keys()
    return given if is_field else Param(given).dump()


def event_of(approval: Mapping[str, Any]) -> Mapping[str, Any]:
    if not approval["responded_at"]:
        return HITLTriggerEventFailurePayload(error="nobody answered in time", error_type="timeout")
    return HITLTriggerEventSuccessPayload(
        chosen_options=approval["chosen_options"],
        params_input=json.loads(approval["params_input"]),
        responded_at=read_instant(approval["responded_at"]),
        responded_by_user=approval["responded_by"],
        timedout=approval["responded_by"] is None,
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
