"""Assets that a trigger updates."""

import json
import signal

from deferral_kit import triggerers
from service_kit import start, write_dag

QUEUE = '''
import asyncio
import os
from pathlib import Path

from airflow.triggers.base import BaseEventTrigger, TriggerEvent

class Queue(BaseEventTrigger):
    """Each file in $OUT/queue is a message, which it deletes once its event is out."""

    def serialize(self):
        return "messages.Queue", {}

    async def run(self):
        while True:
            for file in sorted(Path(os.environ["OUT"], "queue").iterdir()):
                if file.name == "poison":
                    file.unlink()
                    raise ValueError("cannot read it")
                yield TriggerEvent({"name": file.name})
                file.unlink()
            await asyncio.sleep(0.02)
'''
RECORD = """
    def record(triggering_asset_events, dag):
        for events in triggering_asset_events.values():
            for event in events:
                note(dag.dag_id, __import__("json").dumps(event.extra))

    PythonOperator(task_id="record", python_callable=record)
"""


def write_consumer(home, dag_id, trigger="__import__('messages').Queue()"):
    watcher = f"__import__('airflow.sdk').sdk.AssetWatcher(name='inbox', trigger={trigger})"
    write_dag(home, dag_id, f"schedule=[Asset('inbox', watchers=[{watcher}])]", RECORD)


def prepare(home, *dag_ids):
    (home.out / "queue").mkdir()
    home.write("messages.py", QUEUE)
    for dag_id in dag_ids:
        write_consumer(home, dag_id)
    start(home, *dag_ids)


def send(home, *names):
    for name in names:
        (home.out / "queue" / name).touch()


def received(home, dag_id, count):
    home.until(lambda: len(home.lines(dag_id)) >= count)
    return sorted(json.loads(line)["payload"]["name"] for line in home.lines(dag_id))


def test_one_watcher_feeds_every_dag_while_any_is_unpaused(home):
    prepare(home, "one", "two")
    send(home, "a", "b")
    assert received(home, "one", 2) == received(home, "two", 2) == ["a", "b"]
    assert json.loads(home.lines("one")[0])["from_trigger"] is True
    send(home, "poison")
    home.until(lambda: "watcher 'inbox' failed" in home.service_log.read_text())
    assert "cannot read it" in (home.path / "logs/watchers/inbox.log").read_text()
    send(home, "c")
    assert received(home, "one", 3) == ["a", "b", "c"]
    for dag_id in ("one", "two"):
        home.run("dags", "pause", dag_id)
    home.until(lambda: not triggerers(home))


def test_an_event_is_recorded_once_over_a_crash(home):
    prepare(home, "one")
    send(home, "a")
    received(home, "one", 1)
    home.finished_runs("one")
    home.service.send_signal(signal.SIGSTOP)
    send(home, "b")
    spool = home.path / "etesian.scheduler/events"
    [saved] = home.until(lambda: list(spool.glob("*.json")))
    text = saved.read_text()
    home.stop(signal.SIGKILL)
    home.until(lambda: not home.processes())
    home.start()
    assert received(home, "one", 2) == ["a", "b"]
    # As if the service had died between storing the event and removing its file.
    (spool / "draft").write_text(text)
    (spool / "draft").rename(saved)
    send(home, "c")
    assert received(home, "one", 3) == ["a", "b", "c"]


def test_a_trigger_that_is_not_for_events_is_refused(home):
    write_consumer(home, "one", "__import__('airflow.triggers.file').triggers.file.FileTrigger('x')")
    assert "must be a BaseEventTrigger" in home.run("dags", "test", "one", status=1).stderr
