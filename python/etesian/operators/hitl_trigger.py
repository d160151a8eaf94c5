"""The trigger that waits for a person's answer."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from etesian import timezone
from etesian.exceptions import ParamValidationError
from etesian.operators.answers import params_from_serialized
from etesian.runtime.approvals import (
    HITLTriggerEventFailurePayload,
    as_field,
    event_of,
    get_hitl_detail_content_detail,
    update_hitl_detail_response,
)
from etesian.values.triggers import BaseTrigger, TriggerEvent


class HITLTrigger(BaseTrigger):
    """The engine waits in place of this very class. A subclass runs, and polls."""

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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.ti_id = ti_id
        self.options = options
        self.params = params_from_serialized({name: as_field(given) for name, given in params.items()})
        self.timeout_datetime = timeout_datetime
        self.defaults = defaults
        self.multiple = multiple
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ("ti_id", "options", "defaults", "multiple", "timeout_datetime", "poke_interval")
        arguments = {name: getattr(self, name) for name in names}
        arguments["params"] = {name: param.serialize() for name, param in self.params.items()}
        return "airflow.providers.standard.triggers.hitl.HITLTrigger", arguments

    def time_left(self) -> timedelta | None:
        if self.timeout_datetime is None:
            return None
        return timedelta(seconds=self.timeout_datetime.timestamp() - timezone.utcnow().timestamp())

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while (payload := await asyncio.to_thread(self._look)) is None:
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent(payload)

    def _look(self) -> Mapping[str, Any] | None:
        answer = get_hitl_detail_content_detail(ti_id=self.ti_id)
        if not answer.response_received:
            if (left := self.time_left()) is None or left > timedelta(0):
                return None
            if self.defaults is not None:
                answer = update_hitl_detail_response(
                    ti_id=self.ti_id, chosen_options=self.defaults, params_input=self.params.dump()
                )
        try:
            self.params.update(answer.params_input if answer.responded_by_user else {})
        except ParamValidationError as error:
            return HITLTriggerEventFailurePayload(error=str(error), error_type="validation")
        return event_of(answer)
