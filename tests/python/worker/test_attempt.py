"""An attempt's steps and outcomes, and the callbacks after it."""

import os
import signal

import pytest

STEPS = """
    import os, time
    from datetime import timedelta

    class Steps(BaseOperator):
        template_fields = ["text"]
        text = "{{ ds }}"
        def pre_execute(self, context):
            print("pre_execute", self.text, os.environ["AIRFLOW_CTX_TASK_ID"], os.environ["ETESIAN_ATTEMPT"])
        def execute(self, context):
            print("execute")
            if self.params.get("hang"):
                context["ti"].xcom_push("hanging", True)
                time.sleep(600)
            return 7
        def post_execute(self, context, result=None):
            print("post_execute", result, context["ti"].xcom_pull("t"))
        def on_kill(self):
            print("on_kill")
"""


@pytest.mark.parametrize(("dialect", "pulled"), [(2, 7), (3, None)])
def test_the_order_of_steps(worker, dialect, pulled):
    hooks = "on_execute_callback=lambda c: print('callback'), skip_if=lambda: print('skip_if')"
    worker.write(f"{STEPS}\n    with DAG('d'): Steps(task_id='t', {hooks})")
    lines = worker.do(dialect=dialect).output.splitlines()
    assert lines == ["pre_execute 2024-03-05 t m1", "callback", "skip_if", "execute", f"post_execute 7 {pulled}"]


@pytest.mark.parametrize(
    ("statement", "dialect", "outcome", "error"),
    [
        ("raise AirflowSkipException('no data')", 3, "skipped", "no data"),
        ("raise AirflowFailException('no use')", 3, "fatal", "AirflowFailException: no use"),
        ("raise AirflowSensorTimeout", 3, "fatal", "AirflowSensorTimeout"),
        ("raise KeyboardInterrupt", 3, "failed", "KeyboardInterrupt"),
        ("raise OSError('\\udcff')", 3, "failed", "OSError: ?"),
        ("raise SystemExit(0)", 3, "failed", "SystemExit: the code called sys.exit(0)"),
        ("raise SystemExit(0)", 2, "success", None),
        ("raise SystemExit(1)", 2, "failed", "SystemExit: the code called sys.exit(1)"),
        ("raise AirflowRescheduleException(logical_date)", 3, "reschedule", None),
    ],
)
def test_exceptions_become_outcomes(worker, statement, dialect, outcome, error):
    worker.write_task(f"from airflow.exceptions import *\ndef f(logical_date): {statement}")
    done = worker.do(dialect=dialect).done
    assert (done["outcome"], done.get("error")) == (outcome, error)


def test_a_timeout_is_announced_and_calls_on_kill(worker):
    limit = "execution_timeout=timedelta(seconds=0.2)"
    worker.write(f"{STEPS}\n    with DAG('d'): Steps(task_id='t', params={{'hang': True}}, {limit})")
    child = worker.do()
    assert [notice["seconds"] for notice in child.notices if notice["op"] == "deadline"] == [0.2, None]
    assert (child.done["outcome"], child.done["timed_out"]) == ("failed", True)
    assert "execution_timeout" in child.done["error"]
    assert child.output.count("on_kill\n") == 1


def test_a_timeout_during_a_request_does_not_shift_later_answers(worker):
    worker.store.variables = {"slow": "late", "quick": "right"}
    worker.write_task(
        # The first look-up also asks for settings, which the timeout must not cut into.
        "import datetime\nfrom airflow.sdk import Variable\nVariable.get('a', None)\nf = lambda: Variable.get('slow')",
        "execution_timeout=datetime.timedelta(seconds=0.2), on_failure_callback=lambda c: print(Variable.get('quick'))",
    )
    child = worker.interpreter.fork().start(worker.job("attempt"))
    while (message := child.receive())["op"] != "done":
        if message["op"] == "request" and message["key"] != "slow":
            child.send({"value": None})
    child.send({"value": "late"})
    child.start(worker.job("callback", scope="task", event="failure", index=0)).finish()
    assert child.output.endswith("right\n")


def test_a_task_that_catches_its_stop_and_returns_has_not_succeeded(worker):
    worker.write("""
    import os, signal, time
    from airflow.sdk import DAG, task

    @task
    def t():
        try:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(30)
        except:
            return "half of the invoices"

    with DAG("d"): t()
    """)
    done = worker.interpreter.fork().start(worker.job("attempt")).finish().done
    assert (done["outcome"], done.get("xcoms")) == ("failed", None)
    assert done["error"].startswith("AirflowTaskTerminated")


def test_sigterm_calls_on_kill_and_fails_the_try(worker):
    worker.write(f"{STEPS}\n    with DAG('d'): Steps(task_id='t', params={{'hang': True}})")
    child = worker.interpreter.fork().start(worker.job("attempt"))
    while child.receive().get("method") != "xcom.set":
        child.send({"value": None})
    child.send({"value": None})
    os.kill(child.pid, signal.SIGTERM)
    assert child.finish().done["error"].startswith("AirflowTaskTerminated")
    assert child.output.count("on_kill\n") == 1


@pytest.mark.parametrize(
    ("test", "outcome"),
    [
        ("lambda context: context['ds'] == '2024-03-05'", "skipped"),
        ("lambda c, ds: c['ds'] != ds", "success"),
        ("lambda ds, ti: ti.task_id == 't'", "skipped"),
        ("lambda **context: 'ds' in context", "skipped"),
        ("lambda: False", "success"),
        ("lambda: 1 / 0", "failed"),
        ("'test {{ ds }} = 2024-03-05 -a $AIRFLOW_CTX_TASK_ID = t'", "skipped"),
        ("'test -e /no/such/file'", "success"),
        ("'no-such-command'", "failed"),
    ],
)
def test_skip_if(worker, test, outcome):
    worker.write_task("f = lambda: print('it ran')", f"skip_if={test}")
    child = worker.do()
    assert child.done["outcome"] == outcome
    assert ("it ran" in child.output) == (outcome == "success")


OWN_SKIP_IF = """
    from airflow.sdk import task

    class Takes(BaseOperator):
        def __init__(self, skip_if=None, item=None, **kwargs):
            super().__init__(**kwargs)
            self.skip_if = skip_if
        def execute(self, context):
            return self.skip_if

    class HasMethod(BaseOperator):
        def skip_if(self):
            return "method"
        def execute(self, context):
            return self.skip_if()

    def plain(**arguments):
        PythonOperator(task_id="t", python_callable=lambda: "ran", **arguments)
"""


@pytest.mark.parametrize(
    ("defaults", "tasks", "result"),
    [
        ({}, "Takes(task_id='t', skip_if='true')", "true"),
        ({}, "Takes(task_id='t', skip_if=[0])", [0]),
        ({}, "Takes.partial(task_id='t', skip_if=[0]).expand(item=[1])", [0]),
        ({}, "Takes.partial(task_id='t').expand(skip_if=['true'])", "true"),
        ({}, "HasMethod(task_id='t')", "method"),
        ({}, "HasMethod(task_id='t', skip_if='true')", None),
        ({"skip_if": 5}, "Takes(task_id='t')", 5),
        ({"skip_if": "true"}, "plain(); Takes(task_id='u')", "ran"),
        ({"skip_if": "true"}, "plain(); task(lambda skip_if: 1, task_id='u')()", "ran"),
        ({"skip_if": "true"}, "plain()", None),
        ({"skip_if": "true"}, "plain(skip_if=None)", "ran"),
    ],
)
def test_an_operators_own_skip_if_skips_nothing(worker, defaults, tasks, result):
    worker.write(f"{OWN_SKIP_IF}\n    with DAG('d', default_args={defaults}): {tasks}")
    assert worker.do("load").done["errors"] == []
    child = worker.do(map_index=0 if "expand" in tasks else -1)
    assert child.result == result if result else child.done["outcome"] == "skipped"


def test_allow_nested_operators_false_stops_only_a_nested_execute(worker):
    worker.write_task("f = lambda: 1", "allow_nested_operators=False")
    assert worker.do().result == 1
    inner = "PythonOperator(task_id='inner', python_callable=int, allow_nested_operators=False)"
    worker.write_task(f"f = lambda **context: {inner}.execute(context)")
    assert "allow_nested_operators=False" in worker.do().done["error"]


@pytest.mark.parametrize("ends", [True, False])
def test_end_from_trigger_leaves_out_execute_complete(worker, ends):
    worker.write(f"""
        from airflow.sensors.date_time import DateTimeSensorAsync
        class Sensor(DateTimeSensorAsync):
            def execute_complete(self, context, event=None):
                pass
        with DAG("d"):
            Sensor(task_id="t", target_time="2200-01-01", end_from_trigger={ends})
    """)
    assert ("deferral" not in worker.do().done["wait"]) == ends


def test_task_params_and_dry_run(worker):
    worker.write_task("f = lambda text, test_mode: [text, test_mode]", "op_args=['{{ params.a }}'], params={'a': 1}")
    assert worker.do(test_mode=True, task_params='{"a": 2}').result == ["2", True]
    dry = worker.do(dry_run=True)
    assert dry.result is None
    assert "op_args: ['1']" in dry.output


CALLBACKS = """
    def f():
        raise KeyError("lost")
    def show(context):
        error, reason = context.get("exception"), context.get("reason")
        print("seen", repr(error), context["ti"].state.value, context["task"].op_args, reason)
    def broken(context):
        raise RuntimeError("no webhook")
"""


def test_a_child_stays_so_that_callbacks_see_the_real_exception(worker):
    worker.write_task(CALLBACKS, "on_failure_callback=[broken, show]")
    child = worker.do()
    assert child.done["stay"] is True
    job = worker.job("callback", scope="task", event="failure", state="failed")
    assert child.start(job | {"index": 0}).finish().done["error"] == "RuntimeError: no webhook"
    assert child.start(job | {"index": 1}).finish().done["outcome"] == "success"
    assert "seen KeyError('lost') failed () None" in child.output
    assert child.start(job | {"index": 2}).finish().done["outcome"] == "failed"


@pytest.mark.parametrize(("template", "shown"), [("{{ ds }}", "2024-03-05"), ("{{ nope }}", "{{ nope }}")])
def test_a_callback_in_a_new_child_gets_the_error_and_whatever_renders(worker, template, shown):
    worker.write_task(CALLBACKS, f"op_args=['{template}'], on_retry_callback=show")
    child = worker.do("callback", scope="task", event="retry", index=0, state="up_for_retry", error="killed")
    assert f"seen AirflowException('killed') up_for_retry ['{shown}'] None" in child.output


def test_a_dags_callback_with_and_without_a_task(worker):
    worker.write_task(
        CALLBACKS, dag="on_failure_callback=show, on_success_callback=lambda c: print(c['dag_run'].run_id)"
    )
    failed = worker.do("callback", scope="dag", event="failure", index=0, state="failed", reason="task_failure")
    assert "seen None failed () task_failure" in failed.output
    assert worker.do("callback", scope="dag", event="success", index=0, task_id=None).output == "run\n"
