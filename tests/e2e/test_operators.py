"""The standard operators give the same results natively and in Python."""

import json
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from operator_kit import DAY, as_named, each_way, run_dag, start, write_dag


def reported(home, key="return_value"):
    return json.loads(home.lines(key)[-1])


@each_way
def test_bash(home, way):
    home.write("script.sh", "echo script {{ ds_nodash }}\n")
    home.env["OUTER"] = "outer"
    body = r"""
        commands = {
            "parent": "cat /proc/$PPID/comm",
            "last_line": r"echo one; printf '  風 \t\r\n'",
            "blank": "echo one; echo",
            "bad_bytes": r"printf 'a\xffb'",
            "late_output": "(sleep 0.1; echo late) & echo early",
            "no_input": "cat; echo ended",
            "empty_folder": "ls -A | wc -l",
            "script": "script.sh",
            "context": "echo $AIRFLOW_CTX_TASK_ID $AIRFLOW_CTX_LOGICAL_DATE $AIRFLOW_CTX_DAG_OWNER",
            "signals": "yes | head -1",
        }
        show = "echo ${OUTER-unset} $DAY"
        report(
            *(BashOperator(task_id=name, bash_command=command) for name, command in commands.items()),
            BashOperator(task_id="replaced", bash_command=show, env={"DAY": "{{ ds }}"}),
            BashOperator(task_id="appended", bash_command=show, env={"DAY": "x"}, append_env=True),
            BashOperator(task_id="cwd", bash_command="pwd", cwd=OUT),
            BashOperator(task_id="unpushed", bash_command="echo 1", do_xcom_push=False),
            BashOperator(task_id="processed", bash_command="echo [1]", output_processor=json.loads),
            BashOperator(task_id="encoded", bash_command=r"printf '\x95\x97'", output_encoding="shift_jis"),
        )
        BashOperator(task_id="skipped_99", bash_command="exit 99")
        BashOperator(task_id="skipped_0", bash_command="true", skip_on_exit_code=0)
        BashOperator(task_id="failed_99", bash_command="exit 99", skip_on_exit_code=None)
        BashOperator(task_id="failed_signal", bash_command="kill -TERM $$", skip_on_exit_code=143)
        BashOperator(task_id="failed_cwd", bash_command="true", cwd=OUT + "/nowhere")
        BashOperator(task_id="failed_env", bash_command="true", env={"N": 1})
        BashOperator(task_id="failed_undefined", bash_command="echo {{ nothing }}")
        BashOperator(task_id="failed_slow", bash_command="sleep 60 & wait", execution_timeout=timedelta(seconds=0.3))
    """
    write_dag(home, "bash", body, way)
    as_named(run_dag(home, "bash"))
    values = reported(home)
    assert ("python" in values.pop("parent")) == (way != "native")
    assert values == {
        "last_line": "  風",
        "blank": "",
        "bad_bytes": "a\\xffb",
        "late_output": "late",
        "no_input": "ended",
        "empty_folder": "0",
        "script": "script 20240305",
        "context": f"context {DAY}T00:00:00+00:00 airflow",
        "signals": "y",
        "replaced": f"unset {DAY}",
        "appended": "outer x",
        "cwd": str(home.out),
        "unpushed": None,
        "processed": [1],
        "encoded": "風",
    }
    home.until(lambda: not home.processes())


@each_way
def test_a_bash_task_leaves_no_working_folder(home, way):
    temporary = home.out / "temporary"
    temporary.mkdir()
    home.env["TMPDIR"] = str(temporary)
    body = """
        note = f"pwd >> {OUT}/folders"
        BashOperator(task_id="success_empty", bash_command=note)
        BashOperator(task_id="success_filled", bash_command=note + "; mkdir -p a/b; touch a/b/c; ln -s ../.. out")
        BashOperator(task_id="failed_filled", bash_command=note + "; touch a; false")
    """
    write_dag(home, "bash", body, way)
    as_named(run_dag(home, "bash"))
    assert [Path(folder).parent for folder in set(home.lines("folders"))] == [temporary] * 3
    assert not list(temporary.glob("airflowtmp*"))


def test_python_callables(home):
    body = """
        import functools

        async def later(ds):
            return ds

        def generating():
            yield 1
            return "returned"

        def nested(**context):
            return BashOperator(task_id="inner", bash_command="echo inner").execute(context)

        def call(task_id, function, **arguments):
            return PythonOperator(task_id=task_id, python_callable=function, **arguments)

        report(
            call("async", later),
            call("generator", generating),
            call("nested", nested),
            call("partial", functools.partial(lambda a, ds: [a, ds], 1)),
            call("overridden", lambda ds: ds, op_kwargs={"ds": "mine", "unused": 1}),
            call("starred", lambda *args, **kwargs: [args, kwargs["ds"]], op_args=["{{ ds }}", 2]),
        )
        call("failed_clash", lambda ds: ds, op_args=["x"])
    """
    write_dag(home, "calls", body)
    as_named(run_dag(home, "calls"))
    assert reported(home) == {
        "async": DAY,
        "generator": "returned",
        "nested": "inner",
        "partial": [1, DAY],
        "overridden": "mine",
        "starred": [[DAY, 2], DAY],
    }


@pytest.mark.parametrize(
    "arguments, call",
    [
        ("schedule=None", 'context["ti"], tasks'),
        ("schedule_interval=None", 'context["dag_run"], context["execution_date"], tasks'),
    ],
)
def test_an_operator_of_ones_own_skips_with_either_signature(home, arguments, call):
    body = f"""
        from airflow.models import BaseOperator, SkipMixin

        class Gate(BaseOperator, SkipMixin):
            def execute(self, context):
                tasks = [task for task in self.downstream_list if task.task_id == "skipped_one"]
                self.skip({call})

        Gate(task_id="success_gate") >> [EmptyOperator(task_id="skipped_one"), EmptyOperator(task_id="success_other")]
    """
    write_dag(home, "gate", body, arguments=arguments)
    as_named(run_dag(home, "gate"))


def test_a_branch_that_forgets_the_group_is_told_so(home):
    body = """
        with TaskGroup("load"):
            BranchPythonOperator(task_id="choose", python_callable=lambda: "fast") >> EmptyOperator(task_id="fast")
    """
    write_dag(home, "typo", body)
    result = home.run("dags", "test", "typo", status=1)
    assert "did you mean 'load.fast'?" in result.stdout + result.stderr


def test_branches_on_the_calendar(home):
    body = """
        from datetime import time as clock
        from airflow.operators.datetime import BranchDateTimeOperator
        from airflow.operators.weekday import BranchDayOfWeekOperator
        from airflow.providers.standard.utils.weekday import WeekDay

        def fork(name, answer, cls, **arguments):
            taken, other = EmptyOperator(task_id=f"success_{name}"), EmptyOperator(task_id=f"skipped_{name}")
            yes, no = (taken, other) if answer else (other, taken)
            cls(task_id=name, follow_task_ids_if_true=yes.task_id, follow_task_ids_if_false=[no.task_id],
                use_task_logical_date=True, **arguments) >> [taken, other]

        fork("tuesday", True, BranchDayOfWeekOperator, week_day="tuesday")
        fork("weekend", False, BranchDayOfWeekOperator, week_day={WeekDay.SATURDAY, "Sunday"})
        fork("tokyo", True, BranchDateTimeOperator, target_lower=clock(15), target_upper=clock(15, 30))
        fork("utc", False, BranchDateTimeOperator, target_lower=clock(6), target_upper=clock(7))
        fork("overnight", True, BranchDateTimeOperator, target_lower=clock(14), target_upper=clock(2))
        fork("open", False, BranchDateTimeOperator, target_lower=datetime(2025, 1, 1), target_upper=None)
    """
    tokyo = 'schedule=None, start_date=__import__("pendulum").datetime(2024, 1, 1, tz="Asia/Tokyo")'
    write_dag(home, "calendar_branches", body, arguments=tokyo)
    as_named(run_dag(home, "calendar_branches", f"{DAY}T06:30:00+00:00"))


def test_functions_run_in_another_python(home):
    body = f"""
        from airflow.decorators import task
        from airflow.operators.python import BranchExternalPythonOperator, ExternalPythonOperator
        from airflow.operators.python import PythonVirtualenvOperator

        def isolated(number: DAG, ds, logical_date, params):
            import importlib.util
            found = bool(importlib.util.find_spec("jinja2"))
            return [number * 2, ds, logical_date.isoformat(), params, virtualenv_string_args, found]

        def prefix():
            import sys
            return sys.prefix

        def leave(status):
            raise SystemExit(status)

        def block():
            import signal, subprocess
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            subprocess.run(["sleep", "600"], start_new_session=True)

        def choose():
            return "success_chosen"

        @task.virtualenv(system_site_packages=False)
        def decorated(word):
            return word * 2

        python = {sys.executable!r}
        report(
            decorated("{{{{ ds[:4] }}}}").operator,
            PythonVirtualenvOperator(task_id="venv", python_callable=isolated, op_args=[21], string_args=[" a", 1],
                                     system_site_packages=False, params={{"p": 1}}),
            PythonVirtualenvOperator(task_id="cached", python_callable=prefix, venv_cache_path=OUT + "/cache"),
            ExternalPythonOperator(task_id="external", python=python, python_callable=prefix),
        )
        ExternalPythonOperator(task_id="skipped_7", python=python, python_callable=leave, op_args=[7],
                               skip_on_exit_code=7)
        ExternalPythonOperator(task_id="failed_7", python=python, python_callable=leave, op_args=[7])
        PythonVirtualenvOperator(task_id="failed_slow", python_callable=block, execution_timeout=timedelta(seconds=1))
        BranchExternalPythonOperator(task_id="branch", python=python, python_callable=choose) >> [
            EmptyOperator(task_id="success_chosen"), EmptyOperator(task_id="skipped_other")
        ]
    """
    write_dag(home, "elsewhere", body)
    home.env["AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME"] = "1"
    as_named(run_dag(home, "elsewhere"))
    values = reported(home)
    assert values["venv"] == [42, DAY, f"{DAY}T00:00:00+00:00", {"p": 1}, ["a", "1"], False]
    assert values["cached"].startswith(f"{home.out}/cache/")
    assert values["decorated"] == "20242024"
    assert values["external"] == sys.prefix
    home.until(lambda: not home.processes())


def test_a_notifier_renders_afresh_for_each_event(home):
    body = """
        from airflow.sdk import BaseNotifier

        class Note(BaseNotifier):
            template_fields = ("text",)

            def __init__(self, text):
                self.text = text

            def notify(self, context):
                note("notes", self.text)

        shared = Note("{{ ti.task_id }} {{ ds }}")
        first, second = (BashOperator(task_id=name, bash_command="true", on_success_callback=shared) for name in "ab")
        first >> second
    """
    write_dag(home, "notify", body)
    run_dag(home, "notify")
    assert sorted(home.lines("notes")) == [f"a {DAY}", f"b {DAY}"]


TARGET = """
    def look(dag_run):
        note("target", json.dumps([dag_run.run_id, dag_run.conf]))
        assert not dag_run.conf.get("fail")

    PythonOperator(task_id="look", python_callable=look)
"""


@each_way
def test_trigger_makes_runs(home, way):
    write_dag(home, "target", TARGET)
    body = """
        def trigger(task_id, trigger_dag_id="target", **arguments):
            return TriggerDagRunOperator(task_id=task_id, trigger_dag_id=trigger_dag_id, **arguments)

        named = trigger("success_named", trigger_run_id="for_{{ ds }}", logical_date="{{ ds }}T01:00:00+09:00")
        dated = trigger("success_dated", logical_date=datetime(2024, 2, 1))
        named >> [
            trigger("failed_again", trigger_run_id="for_{{ ds }}"),
            trigger("skipped_again", trigger_run_id="for_{{ ds }}", skip_when_already_exists=True),
        ]
        trigger("success_undated", trigger_run_id="undated", logical_date=None)
        trigger("failed_unknown", "no_such_dag")
        trigger("failed_conf", conf={"when": object()})
        trigger("failed_date", logical_date="{{ 'some day' }}")
        report(named, dated, key="trigger_run_id")
        report(named, key="trigger_logical_date_iso")
    """
    write_dag(home, "source", body, way)
    home.run("dags", "reserialize")
    as_named(run_dag(home, "source"))
    dated = "manual__2024-02-01T00:00:00+00:00"
    assert reported(home, "trigger_run_id") == {"success_named": f"for_{DAY}", "success_dated": dated}
    assert reported(home, "trigger_logical_date_iso") == {"success_named": "2024-03-04T16:00:00+00:00"}
    assert {run["run_id"]: run["logical_date"] or None for run in home.runs("target")} == {
        f"for_{DAY}": "2024-03-04T16:00:00+00:00",
        dated: "2024-02-01T00:00:00+00:00",
        "undated": None,
    }


@each_way
def test_service_trigger_waits_for_the_run(home, way):
    write_dag(home, "target", TARGET)
    body = """
        def trigger(task_id, run_id, **arguments):
            return TriggerDagRunOperator(task_id=task_id, trigger_dag_id="target", trigger_run_id=run_id,
                                         wait_for_completion=True, poke_interval=0.05, **arguments)

        good = trigger("success_good", "good", conf={"big": 2**70, "day": ["{{ ds }}"]})
        good >> trigger("success_reset", "good", reset_dag_run=True, deferrable=True)
        trigger("failed_bad", "bad", conf={"fail": True}, reset_dag_run=True, retries=1, retry_delay=0,
                on_retry_callback=lambda context: note("retried", context["ti"].task_id))
        trigger("success_bad", "allowed", conf='{"fail": 1}', allowed_states=["failed"], failed_states=[])
        report(good, key="trigger_run_id")
    """
    write_dag(home, "source", body, way)
    start(home, "source", "target")
    home.run("dags", "trigger", "source", "--logical-date", DAY)
    home.finished_runs("source")
    as_named(home.states("source"))
    good = ["good", {"big": 2**70, "day": [DAY]}]
    seen = sorted(map(json.loads, home.lines("target")), key=lambda line: line[0])
    bad = ["bad", {"fail": True}]
    assert seen == [["allowed", {"fail": 1}], bad, bad, good, good]
    assert home.lines("retried") == ["failed_bad"]
    assert reported(home, "trigger_run_id") == {"success_good": "good"}


@each_way
def test_service_latest_only_lets_the_newest_and_manual_runs_through(home, way):
    body = """
        gate = LatestOnlyOperator(task_id="gate")
        gate >> EmptyOperator(task_id="child") >> EmptyOperator(task_id="below")
        gate >> EmptyOperator(task_id="tidy").as_teardown()
    """
    first = (datetime.now(timezone.utc) - timedelta(days=25)).date()
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "3"
    arguments = f"schedule=timedelta(days=10), catchup=True, start_date=datetime.fromisoformat('{first}')"
    write_dag(home, "latest", body, way, arguments)
    start(home, "latest")
    home.finished_runs("latest", 3)
    home.run("dags", "trigger", "latest", "--logical-date", f"{first}T01:00:00+00:00")
    runs = home.finished_runs("latest", 4)
    states = [home.states("latest", run["run_id"]) for run in runs]
    for task_id in ("below", "tidy"):
        assert [run[task_id] for run in states] == ["skipped", "success", "skipped", "success"]
