"""What the triggerer must be able to import by name."""

import asyncio
import os
from datetime import datetime, timezone
from pathlib import Path

from airflow.sdk import BaseOperator
from airflow.triggers.base import BaseTrigger, TriggerEvent


async def page(context):
    raise AssertionError("the deadline is far off")


class Repair(BaseTrigger):
    def __init__(self, since):
        self.since = since

    def serialize(self):
        return "stored_waits.Repair", {"since": self.since}

    async def run(self):
        if "MENDED" not in os.environ:
            await asyncio.Event().wait()
        yield TriggerEvent(self.since.isoformat())


class AwaitRepair(BaseOperator):
    def execute(self, context):
        since = datetime(2024, 1, 2, tzinfo=timezone.utc)
        self.defer(trigger=Repair(since), method_name="go_on", kwargs={"part": "歯車"})

    def go_on(self, context, event, part):
        Path(os.environ["OUT"], "repaired").write_text(f"{part} {event}", encoding="utf-8")
