"""DAG files whose tasks defer to triggers that fire when the test says so."""

import contextlib
from pathlib import Path

import service_kit

TRIGGERS = '''
import asyncio
import os
import time

from airflow.sdk import BaseOperator
from airflow.triggers.base import *


def note(name, line):
    with open(f"{os.environ['OUT']}/{name}", "a") as file:
        file.write(f"{line}\\n")


class Gate(BaseEventTrigger):
    """Runs `first`, which is the body of an async function, and fires once $OUT/go or $OUT/go-LABEL exists."""

    def __init__(self, label, first="pass", event="TriggerEvent(label)", value=None):
        super().__init__()
        self.label, self.first, self.event, self.value = label, first, event, value

    def serialize(self):
        return "gates.Gate", {"label": self.label, "first": self.first, "event": self.event, "value": self.value}

    async def run(self):
        note("triggers", f"{self.label} {os.getpid()}")
        names = {**globals(), **vars(self), "self": self}
        exec(f"async def first(): {self.first}", names)
        if await names["first"]() == "end":
            return
        while not any(os.path.exists(f"{os.environ['OUT']}/{name}") for name in ("go", f"go-{self.label}")):
            await asyncio.sleep(0.02)
        yield eval(self.event, names)

    async def cleanup(self):
        note("cleaned", self.label)


class Defer(BaseOperator):
    def __init__(self, *, wait=None, gate=None, **kwargs):
        super().__init__(**kwargs)
        self.wait, self.gate = wait, gate or {}

    def execute(self, context):
        note("executed", self.task_id)
        self.defer(trigger=Gate(self.task_id, **self.gate), method_name="resume", timeout=self.wait)

    def resume(self, context, event):
        note("resumed", f"{event} on try {context['ti'].try_number}")
        return event
'''


def write_dag(home, body, arguments="schedule=None", dag_id="d"):
    if not (home.dags / "gates.py").exists():
        home.write("gates.py", TRIGGERS)
    path = service_kit.write_dag(home, dag_id, arguments, body)
    return home.write(path.name, path.read_text().replace("\nJANUARY =", "from gates import *\n\nJANUARY =", 1))


def start_run(home, dag_id="d", **core_settings):
    service_kit.start(home, dag_id, **core_settings)
    home.run("dags", "trigger", dag_id, "-r", "r")


def triggers_started(home, count):
    """Waits until triggers have started `count` times, and returns each start's label and process id."""
    home.until(lambda: len(home.lines("triggers")) >= count)
    return [(line.split()[0], int(line.split()[1])) for line in home.lines("triggers")]


def triggerers(home):
    found = []
    for pid in home.processes():
        with contextlib.suppress(OSError):
            if b"etesian.triggerer" in Path(f"/proc/{pid}/cmdline").read_bytes():
                found.append(pid)
    return found


def log_of(home, task_id, dag_id="d"):
    return home.run("tasks", "logs", dag_id, task_id, home.runs(dag_id)[-1]["run_id"]).stdout
