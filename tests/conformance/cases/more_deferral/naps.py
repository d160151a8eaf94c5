import asyncio

from airflow.triggers.base import BaseTrigger, TriggerEvent


class Nap(BaseTrigger):
    def __init__(self, seconds):
        super().__init__()
        self.seconds = seconds

    def serialize(self):
        return "naps.Nap", {"seconds": self.seconds}

    async def run(self):
        await asyncio.sleep(self.seconds)
        yield TriggerEvent({"slept": self.seconds})
