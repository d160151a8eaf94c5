"""What deferred tasks cost while they wait, and how soon one goes on after its event."""

import statistics
import tempfile
import time
from pathlib import Path

from bench.engine import Home, standalone
from bench.options import command_line

TRIGGERS = """
import asyncio, os, time
from airflow.sdk import BaseOperator
from airflow.triggers.base import BaseTrigger, TriggerEvent

def stamp(value):
    with open(os.environ["STAMPS"], "a") as file:
        file.write(f"{value}\\n")

class Nap(BaseTrigger):
    def __init__(self, seconds):
        self.seconds = seconds

    def serialize(self):
        return "naps.Nap", {"seconds": self.seconds}

    async def run(self):
        if self.seconds > 1:
            stamp(0)
        await asyncio.sleep(self.seconds)
        yield TriggerEvent(time.time())

class Defer(BaseOperator):
    def __init__(self, seconds, **kwargs):
        super().__init__(**kwargs)
        self.seconds = seconds

    def execute(self, context):
        self.defer(trigger=Nap(self.seconds), method_name="resume")

    def resume(self, context, event):
        stamp(time.time() - event)
"""
DAGS = """
from airflow.sdk import DAG, chain
from naps import Defer

with DAG("chain", schedule="@once", start_date=__import__("datetime").datetime(2024, 1, 1)):
    chain(*(Defer(seconds=0.05, task_id=f"t{{n}}") for n in range({chain})))
with DAG("crowd", schedule=None):
    for n in range({crowd}):
        Defer(seconds=3600, task_id=f"t{{n}}")
"""


def measure(home: Home, chain: int, crowd: int) -> list[tuple[str, str, str]]:
    home.write("naps", TRIGGERS)
    home.write("dag", DAGS.format(chain=chain, crowd=crowd))
    with standalone(home) as service:
        service.wait_for("the chain", lambda: home.stamp_count() >= chain)
        delay = statistics.median(map(float, home.stamps_file.read_text().split()))
        home.stamps_file.write_text("")
        began = time.monotonic()
        home.run("dags", "trigger", "crowd")
        service.wait_for("the triggers to start", lambda: home.stamp_count() >= crowd)
        took = time.monotonic() - began
        return [
            ("from an event to the operator's next method, median", f"{1000 * delay:.1f} ms", "50 ms"),
            (f"deferring {crowd} tasks", f"{took:.1f} s", f"{crowd / 50:.0f} s"),
            (f"memory of the whole service with {crowd} deferred", f"{service.megabytes():.0f} MB", "150 MB"),
        ]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--chain", type=int, default=50)
    parser.add_argument("--crowd", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(Home(options.etesian, Path(folder)), options.chain, options.crowd)
    print("| Measure | Result | Target |\n|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
