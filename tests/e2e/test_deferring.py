"""Deferrable operators, under the test commands and under the service."""

import os
import signal

import pytest
from deferral_kit import log_of, start_run, triggerers, triggers_started, write_dag
from operator_kit import as_named, run_dag
from service_kit import expect_all_succeed, release


def test_each_way_in_which_a_deferral_ends(home):
    body = """
        from airflow.sdk import BaseSensorOperator

        class Sensor(Defer, BaseSensorOperator):
            pass

        class Direct(Defer):
            start_from_trigger = True
            start_trigger_args = StartTriggerArgs("gates.Gate", "resume", {"label": "direct"})

        class Lost(Gate):
            def serialize(self):
                return "nowhere.Missing", {}

        class Unfound(Defer):
            def execute(self, context):
                self.defer(trigger=Lost("x"), method_name="resume")

        def tell(context):
            note("failures", f"{context['ti'].task_id} {type(context['exception']).__name__}")

        never = {"first": "await asyncio.sleep(600)"}
        again = {"retries": 1, "retry_delay": 0, "on_failure_callback": tell}
        Defer(task_id="success_event")
        Direct(task_id="success_direct")
        ended = Defer(task_id="success_ended", gate={"event": "TaskSuccessEvent(xcoms={'return_value': 7})"})
        PythonOperator(task_id="success_reader", python_callable=note, op_args=["read", ended.output])
        Defer(task_id="skipped_ended", gate={"event": "TaskSkippedEvent()"})
        Defer(task_id="failed_ended", gate={"event": "TaskFailedEvent()"}, retries=1, retry_delay=0)
        Defer(task_id="failed_raises", gate={"first": "raise ValueError('no route')"}, **again)
        Defer(task_id="failed_exits", gate={"first": "raise SystemExit(3)"})
        Defer(task_id="failed_silent", gate={"first": "return 'end'"})
        Defer(task_id="failed_no_event", gate={"event": "{'status': 'done'}"})
        Defer(task_id="failed_late", gate=never, wait=0.2, **again)
        Sensor(task_id="failed_sensor", gate=never, wait=0.2, **again)
        Sensor(task_id="skipped_sensor", gate=never, wait=0.2, soft_fail=True)
        Unfound(task_id="failed_unfound")
    """
    write_dag(home, body)
    release(home)
    as_named(run_dag(home, "d"))
    assert sorted(home.lines("resumed")) == ["direct on try 1", "success_event on try 1"]
    assert home.lines("read") == ["7"]
    tries = {task: home.lines("executed").count(task) for task in home.states("d")}
    assert [task for task in sorted(tries) if tries[task] == 2] == ["failed_ended", "failed_late", "failed_raises"]
    assert tries["success_direct"] == 0
    assert sorted(home.lines("failures")) == [
        "failed_late TaskDeferralTimeout",
        "failed_raises TaskDeferralError",
        "failed_sensor AirflowSensorTimeout",
    ]
    assert sorted(home.lines("cleaned")) == sorted(line.split()[0] for line in home.lines("triggers"))
    assert "ValueError: no route" in log_of(home, "failed_raises")
    assert "must yield a TriggerEvent, not a dict" in log_of(home, "failed_no_event")
    assert "'nowhere.Missing', which cannot be imported" in log_of(home, "failed_unfound")
    assert not triggerers(home)


@pytest.mark.parametrize("command", [("dags", "test", "d"), ("tasks", "test", "d", "t")])
def test_a_try_defers_several_times_and_keeps_its_values(home, command):
    body = """
        VALUE = {"at": JANUARY[2], "for": timedelta(hours=1), "ids": {1, 2}, "pair": (1, b"\\xff"), "big": 2**70}

        class Local(Gate):
            def serialize(self):
                return f"{__name__}.Local", super().serialize()[1]

        class Twice(BaseOperator):
            def execute(self, context, event=None, left=2, began=None):
                ti = context["ti"]
                if event is None:
                    ti.xcom_push("early", "kept")
                early = ti.xcom_pull("t", key="early")
                note("steps", [left, ti.try_number, event == VALUE, began == ti.start_date, early])
                if left:
                    trigger = Local("t", event="TriggerEvent(value)", value=VALUE)
                    kwargs = {"left": left - 1, "began": ti.start_date}
                    self.defer(trigger=trigger, method_name="execute", kwargs=kwargs)

        Twice(task_id="t")
    """
    write_dag(home, body)
    release(home)
    home.run(*command)
    assert home.lines("steps") == [
        "[2, 1, False, False, 'kept']",
        "[1, 1, True, True, 'kept']",
        "[0, 1, True, True, 'kept']",
    ]


@pytest.mark.parametrize(("dialect", "state"), [("2", "failed"), ("3", "success")])
def test_execution_timeout_spans_a_deferral_only_in_dialect_2(home, dialect, state):
    first = "await asyncio.sleep(600 if os.environ['AIRFLOW__ETESIAN__DIALECT'] == '2' else 2.1)"
    write_dag(home, f'Defer(task_id="t", execution_timeout=timedelta(seconds=2), gate={{"first": {first!r}}})')
    home.env["AIRFLOW__ETESIAN__DIALECT"] = dialect
    release(home)
    assert run_dag(home, "d") == {"t": state}


def test_tasks_test_times_a_trigger_out(home):
    write_dag(home, 'Defer(task_id="t", wait=0.2)')
    assert "TaskDeferralTimeout" in home.run("tasks", "test", "d", "t", status=1).stdout


def test_a_trigger_reaches_the_engine_and_logs_to_its_task(home):
    home.write(
        "asking.py",
        """
        import asyncio
        from airflow.sdk import BaseHook, Variable

        async def ask(trigger):
            ti = trigger.task_instance
            connection = await BaseHook.aget_connection("db")
            values = await asyncio.gather(*(asyncio.to_thread(Variable.get, f"v{n}") for n in range(3)))
            trigger.log.info("%s saw %s and %s", ti.task_id, values, connection.password)
            await asyncio.get_running_loop().run_in_executor(None, print, ti.task_id, "from a thread")
            state = ti.get_task_states("d", task_ids=[ti.task_id])[ti.run_id][ti.task_id]
            ti.xcom_push("seen", ti.xcom_pull("up") + state)
        """,
    )
    body = """
        gate = {"first": "import asking; await asking.ask(self)"}
        show = BashOperator(task_id="show", bash_command="echo {{ ti.xcom_pull('b', key='seen') }} > $OUT/seen")
        step("up", then="echo state=") >> [Defer(task_id=name, gate=gate) for name in "ab"] >> show
    """
    write_dag(home, body)
    home.env |= {f"AIRFLOW_VAR_V{n}": str(n) for n in range(3)} | {"AIRFLOW_CONN_DB": "x://u:hunter2222@h"}
    release(home)
    home.run("dags", "test", "d")
    log = log_of(home, "a")
    assert "a saw ['0', '1', '2'] and ***" in log
    assert "a from a thread" in log
    assert "b saw" not in log
    assert home.lines("seen") == ["state=deferred"]


def test_the_standard_triggers_and_a_sensor_that_goes_on_afterwards(home):
    body = """
        from airflow.providers.standard.sensors.filesystem import FileSensor
        from airflow.providers.standard.triggers.external_task import DagStateTrigger, WorkflowTrigger
        from airflow.providers.standard.triggers.file import FileDeleteTrigger, FileTrigger
        from airflow.providers.standard.triggers.temporal import DateTimeTrigger, TimeDeltaTrigger
        from airflow.triggers.external_task import TaskStateTrigger
        from airflow.utils.timezone import utcnow

        OUT = os.environ["OUT"]

        class To(BaseOperator):
            def __init__(self, make, **kwargs):
                super().__init__(**kwargs)
                self.make = make

            def execute(self, context):
                self.defer(trigger=self.make([context["run_id"]]), method_name="resume")

            def resume(self, context, event):
                note("seen", f"{self.task_id} {event[1]['dag_id'] if isinstance(event, tuple) else event}")

        class Then(FileSensor):
            def execute_complete(self, context, event=None):
                note("seen", f"then {event} {self.deferrable}")

        def workflow(**states):
            return lambda runs: WorkflowTrigger("d", runs, external_task_ids=["moment"], poke_interval=0.05, **states)

        To(task_id="moment", make=lambda _: DateTimeTrigger(JANUARY[2]))
        To(task_id="ends", make=lambda _: TimeDeltaTrigger(timedelta(seconds=0.1), end_from_trigger=True))
        To(task_id="allowed", make=workflow(allowed_states=["success"]))
        To(task_id="refused", make=workflow(allowed_states=["failed"], failed_states=["success"]))
        To(task_id="state", make=lambda runs: DagStateTrigger("d", ["running"], runs))
        To(task_id="task", make=lambda _: TaskStateTrigger("d", [JANUARY[2]], utcnow(), None, "moment", 0.05))
        To(task_id="too_late", make=lambda _: TaskStateTrigger("d", [JANUARY[2]], JANUARY[2], None, "moment"))
        file = To(task_id="file", make=lambda _: FileTrigger(f"{OUT}/fi*", poke_interval=0.05))
        file >> To(task_id="delete", make=lambda _: FileDeleteTrigger(f"{OUT}/file"))
        Then(task_id="then", filepath=f"{OUT}/late", poke_interval=0.05)
    """
    write_dag(home, body)
    (home.out / "file").touch()
    test = home.spawn("dags", "test", "d", "2024-01-02", env={"AIRFLOW__OPERATORS__DEFAULT_DEFERRABLE": "true"})
    home.until(lambda: home.lines("seen") and home.states("d")["then"] == "deferred")
    (home.out / "late").touch()
    assert test.wait(60) == 0
    assert sorted(home.lines("seen")) == [
        "allowed {'status': 'success'}",
        "delete True",
        "file True",
        "moment 2024-01-02 00:00:00+00:00",
        "refused {'status': 'failed'}",
        "state d",
        "task {'status': 'success'}",
        "then True True",
        "too_late {'status': 'timeout'}",
    ]
    assert not (home.out / "file").exists()


def test_deferred_tasks_hold_no_slot_and_share_a_process_that_ends_when_idle(home):
    body = """
        for n in range(6):
            Defer(task_id=f"free{n}", pool="free")
        for n in range(2):
            Defer(task_id=f"held{n}", pool="held")
    """
    write_dag(home, body, "schedule=None, max_active_tasks=1")
    home.run("pools", "set", "free", 1, "")
    home.run("pools", "set", "held", 1, "", "--include-deferred")
    start_run(home, parallelism=1)
    pids = {pid for _, pid in triggers_started(home, 7)}
    assert list(pids) == triggerers(home)
    assert sorted(home.states("d").values()) == ["deferred"] * 7 + ["scheduled"]
    release(home)
    expect_all_succeed(home, "d")
    home.until(lambda: not triggerers(home))
    assert "No triggerer is needed" in home.run("triggerer").stdout


def test_clearing_or_marking_cancels_the_trigger_and_edits_are_seen(home):
    write_dag(home, 'for name in ("cleared", "marked", "stays"): Defer(task_id=name)')
    start_run(home)
    triggers_started(home, 3)
    home.run("tasks", "mark", "d", "marked", "r", "success")
    home.until(lambda: home.lines("cleaned") == ["marked"])
    home.write(
        "gates.py", (home.dags / "gates.py").read_text().replace("yield eval(", "yield TriggerEvent('new') or (")
    )
    home.run("tasks", "clear", "d", "-t", "cleared", "-y")
    triggers_started(home, 4)
    assert home.lines("cleaned") == ["marked", "cleared"]
    release(home)
    expect_all_succeed(home, "d")
    assert sorted(home.lines("resumed")) == ["new on try 2", "stays on try 1"]


@pytest.mark.parametrize("victim", ["scheduler", "everything", "triggerer"])
def test_a_deferral_survives_a_kill(home, victim):
    write_dag(home, 'for name in "ab": Defer(task_id=name, gate={"value": "token-" + "of-the-trigger"})')
    start_run(home)
    pid = triggers_started(home, 2)[0][1]
    assert not [file for file in home.path.glob("etesian.db*") if b"token-of-the-trigger" in file.read_bytes()]
    if victim == "triggerer":
        os.kill(pid, signal.SIGKILL)
    else:
        home.kill_all() if victim == "everything" else home.stop(signal.SIGKILL)
        home.until(lambda: not home.processes())
        assert home.states("d") == {"a": "deferred", "b": "deferred"}
        home.start()
    assert len({pid for _, pid in triggers_started(home, 4)}) == 2
    release(home)
    expect_all_succeed(home, "d")
    assert sorted(home.lines("executed")) == ["a", "b"]
    assert sorted(home.lines("resumed")) == ["a on try 1", "b on try 1"]


def test_a_secret_that_a_task_gave_its_trigger_is_masked_after_a_restart_and_a_new_key(home):
    body = """
        from airflow.sdk import Variable

        class Passes(Defer):
            def execute(self, context):
                self.gate = {"value": Variable.get("db_password"), "first": "print('login', value); note('in', 1)"}
                super().execute(context)

        Passes(task_id="a")
    """
    write_dag(home, body)
    home.run("variables", "set", "db_password", 'hunter"鍵2222')
    start_run(home)
    home.until(lambda: home.lines("in"))
    home.kill_all()
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "a-new-key-that-is-long-enough-to-be-taken"
    home.run("rotate-fernet-key")
    (home.path / "etesian.key").unlink()
    release(home)
    home.start()
    expect_all_succeed(home, "d")
    log = log_of(home, "a")
    assert "login ***" in log
    assert "hunter" not in log


def test_an_event_that_the_scheduler_never_heard_is_kept(home):
    write_dag(home, 'Defer(task_id="t")')
    start_run(home)
    triggers_started(home, 1)
    home.service.send_signal(signal.SIGSTOP)
    release(home)
    home.until(lambda: home.lines("cleaned"))
    (home.out / "go").unlink()
    home.stop(signal.SIGKILL)
    home.start()
    expect_all_succeed(home, "d")
    assert len(home.lines("triggers")) == 1
    assert home.lines("resumed") == ["t on try 1"]


def test_a_trigger_that_crashes_or_blocks_harms_no_other(home):
    body = """
        Defer(task_id="success_bystander")
        Defer(task_id="failed_crash", gate={"first": "os._exit(9)"})
        Defer(task_id="failed_thread", gate={"first": "await asyncio.to_thread(os.abort)"})
        block = "[time.sleep(0.02) for _ in iter(lambda: os.path.exists(os.environ['OUT'] + '/go'), True)]"
        Defer(task_id="success_block", gate={"first": block})
    """
    write_dag(home, body)
    home.env["AIRFLOW__ETESIAN__TRIGGER_BLOCK_TIMEOUT"] = "1"
    start_run(home)
    home.until(
        lambda: "in a process of its own" in home.run("tasks", "logs", "d", "success_block", "r", status=None).stdout
    )
    release(home, "success_bystander")
    home.until(lambda: home.lines("resumed"))
    release(home)
    home.finished_runs("d")
    as_named(home.states("d"))
    assert "the triggerer exited with status 9, with no other trigger in it" in log_of(home, "failed_crash")


def test_a_blocking_trigger_still_times_out(home):
    write_dag(home, 'Defer(task_id="failed_block", wait=2, gate={"first": "time.sleep(600)"})')
    home.env["AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME"] = "0.5"
    as_named(run_dag(home, "d"))
    assert not triggerers(home)
