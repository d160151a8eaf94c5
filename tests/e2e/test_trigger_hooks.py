"""What the triggerer does for a trigger besides running it: `on_kill`, templates, state and shared streams."""

from service_kit import expect_all_succeed, release, start, write_dag

TRIGGERS = """
    import asyncio, os
    from airflow.sdk import BaseOperator, Variable
    from airflow.triggers.base import BaseEventTrigger, BaseTrigger, StartTriggerArgs, TriggerEvent
    from airflow.triggers.shared_stream import SharedStreamProducer, reject_shared_stream_event

    def note(name, line):
        with open(f"{os.environ['OUT']}/{name}", "a") as file:
            file.write(f"{line}\\n")

    async def gate():
        while not os.path.exists(os.environ["OUT"] + "/go"):
            await asyncio.sleep(0.02)

    class Job(BaseTrigger):
        def __init__(self, label, raw=""):
            super().__init__()
            self.label, self.raw = label, raw

        def serialize(self):
            return "jobs.Job", {"label": self.label, "raw": self.raw}

        async def run(self):
            note("running", self.label + self.raw)
            await gate()
            yield TriggerEvent(1)
            await asyncio.sleep(600)

        async def on_kill(self):
            note("killed", f"{self.task_id} {Variable.get('region')}")
            await asyncio.sleep(600 if self.label == "stuck" else 0)

        async def cleanup(self):
            note("cleaned", self.label)

    class Wait(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Job(self.task_id), method_name="done", timeout=0.5 if self.task_id == "late" else None)

        def done(self, context, event):
            pass

    class Direct(Wait):
        template_fields = ["label"]
        start_from_trigger = True
        label = "unused"
        start_trigger_args = StartTriggerArgs("jobs.Job", "done", {"label": "{{ ds }}", "raw": " {{ ds }}"})

    class Queue(SharedStreamProducer):
        async def open_stream(self):
            note("opened", Variable.get("region"))
            await gate()
            for offset, message in enumerate(["a", "b", "junk", "a"]):
                yield message, offset
            await asyncio.sleep(600)

        async def advance(self, batch):
            for offset, outcome in batch:
                note("advanced", f"{offset} {outcome.acked} {outcome.rejected} {outcome.is_clean}")

        async def aclose(self):
            note("closed", "")

    class Topic(BaseEventTrigger):
        def __init__(self, wanted):
            super().__init__()
            self.wanted = wanted

        def serialize(self):
            return "jobs.Topic", {"wanted": self.wanted}

        run = None

        def shared_stream_key(self):
            return "queue"

        @classmethod
        def create_shared_stream_producer(cls, kwargs):
            return Queue()

        async def filter_shared_stream(self, shared_stream):
            note("running", self.wanted)
            async for message in shared_stream:
                if message == "junk":
                    reject_shared_stream_event()
                elif message == self.wanted:
                    count = await self.asset_state_store.aget("count", 0) + 1
                    await self.asset_state_store.aset("count", count)
                    yield TriggerEvent(count)
"""


def prepare(home):
    home.write("jobs.py", TRIGGERS)
    home.run("variables", "set", "region", "north")


def test_on_kill_follows_a_mark_or_a_clear_and_no_other_end(home):
    prepare(home)
    names = ["cleared", "fired", "late", "marked", "stuck"]
    write_dag(home, "d", body=f"import jobs\nfor name in {names}: jobs.Wait(task_id=name)")
    home.env["AIRFLOW__TRIGGERER__ON_KILL_TIMEOUT"] = "1"
    home.run("dags", "trigger", "d", "--run-id", "r")
    start(home, "d")
    home.until(lambda: home.states("d")["late"] == "failed" and set(names) - {"late"} <= set(home.lines("running")))
    home.stop()
    home.until(lambda: "fired" in home.lines("cleaned"))
    for name in "running", "cleaned":
        (home.out / name).write_text("")
    start(home, "d")
    home.until(lambda: len(home.lines("running")) == 4)
    assert home.lines("killed") == []

    home.run("tasks", "mark", "d", "marked", "r", "failed")
    home.run("tasks", "mark", "d", "stuck", "r", "success")
    home.run("tasks", "clear", "d", "--run-id", "r", "--task-regex", "cleared", "--yes")
    home.until(lambda: len(home.lines("cleaned")) == 3)
    release(home)
    home.finished_runs("d")
    assert sorted(home.lines("killed")) == ["cleared north", "marked north", "stuck north"]


def test_a_trigger_that_starts_its_task_gets_the_operators_template_fields_rendered(home):
    prepare(home)
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "3"
    write_dag(home, "d", body='import jobs\njobs.Direct(task_id="t")')
    release(home)
    home.run("dags", "test", "d", "2024-03-05")
    assert home.lines("running") == ["2024-03-05 {{ ds }}"]


def test_watchers_share_a_stream_acknowledge_its_messages_and_keep_state(home):
    prepare(home)
    home.write(
        "d.py",
        """
        import jobs
        from airflow.sdk import DAG, Asset, AssetWatcher, task

        a, b = (Asset(name, watchers=[AssetWatcher(name, jobs.Topic(name))]) for name in "ab")
        with DAG("d", schedule=a & b, is_paused_upon_creation=False):
            task(lambda: None, task_id="t")()
        """,
    )
    start(home, "d")
    home.until(lambda: len(home.lines("running")) == 2)
    release(home)
    home.until(lambda: len(home.lines("advanced")) == 4)
    assert home.lines("advanced") == ["0 2 0 True", "1 2 0 True", "2 0 2 False", "3 2 0 True"]
    expect_all_succeed(home, "d")

    def payloads():
        return sorted(row["extra"]["payload"] for row in home.rows("assets", "events", "--name", "a"))

    home.until(lambda: payloads() == ["1", "2"])
    home.run("dags", "pause", "d")
    home.until(lambda: home.lines("closed"))
    assert home.lines("opened") == ["north"]
