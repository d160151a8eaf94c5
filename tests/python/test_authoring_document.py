"""What a DAG's arguments become in its document, and which are refused."""

import json

import pytest

HEADER = """\
import functools, zoneinfo, pendulum
from etesian.authoring.timetables import *
from datetime import datetime, timedelta, timezone
from dateutil import tz
from dateutil.relativedelta import relativedelta, MO
from airflow.sdk import DAG, Asset, Param, literal
from airflow.providers.standard.operators.bash import BashOperator
START = datetime(2024, 1, 1)
"""
DAG_LINE = HEADER.count("\n") + 1
TASK_LINE = DAG_LINE + 1


def source(dag="", task="", command="'true'"):
    return f"{HEADER}with DAG('d', {dag}):\n    t = BashOperator(task_id='t', bash_command={command}, {task})\n"


def test_a_plain_task_is_short_and_native(folder):
    document = folder.document(source())
    assert (document["file"], document["line"]) == (str(folder.path / "subject.py"), DAG_LINE)
    (task,) = document["tasks"]
    assert task.pop("native")["command"] == "true"
    assert task == {"task_id": "t", "line": TASK_LINE, "operator": "BashOperator"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("dagrun_timeout=timedelta(hours=1), max_active_runs=2", {"run_timeout": 3600, "max_active_runs": 2}),
        ("concurrency=3, fail_stop=True", {"max_active_tasks": 3, "fail_fast": True}),
        ("wait_for_previous_run=True", {"wait_for_previous_run": True}),
        ("is_paused_upon_creation=False, tags={'b', 'a'}", {"paused_upon_creation": False, "tags": ["a", "b"]}),
        ("params={'b': 2**70, 'a': Param(1.0, type='number')}", {"params": f'{{"b": {2**70}, "a": 1.0}}'}),
        ("params={'a': Param(), 'b': Param(1, minimum=0), 'c': 1}", {"checked_params": ["a", "b"]}),
        ("params={'pair': (1, 2)}", {"params": None}),
        (
            "on_failure_callback=[print, functools.partial(len), lambda c: 0]",
            {"callbacks": {"failure": ["print", "len", "<lambda>"]}},
        ),
        (
            "default_args={'start_date': pendulum.datetime(2024, 1, 1, tz='Asia/Tokyo')}",
            {"timezone": "Asia/Tokyo", "start_date": "2023-12-31T15:00:00+00:00"},
        ),
        ("default_args={'start_date': '2024-01-02'}", {"start_date": "2024-01-02T00:00:00+00:00"}),
        ("start_date=START.replace(tzinfo=zoneinfo.ZoneInfo('Europe/Paris'))", {"timezone": "Europe/Paris"}),
        ("start_date=START.replace(tzinfo=tz.gettz('Europe/Paris'))", {"timezone": "Europe/Paris"}),
        ("start_date=START.replace(tzinfo=timezone(-timedelta(hours=3.5)))", {"timezone": "-03:30"}),
        ("start_date=START.replace(tzinfo=timezone.utc)", {"timezone": "UTC"}),
    ],
)
def test_dag_arguments(folder, arguments, expected):
    document = folder.document(source(dag=arguments))
    assert {name: document[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("retries='2', retry_delay=7, max_retry_delay=60", {"retries": 2, "retry_delay": 7, "max_retry_delay": 60}),
        ("retry_delay=timedelta(0), priority_weight=0", {"retry_delay": 0, "priority_weight": 0}),
        ("execution_timeout=timedelta(seconds=1.5), do_xcom_push=False", {"timeout": 1.5, "do_xcom_push": False}),
        ("wait_for_downstream=True", {"wait_for_downstream": True, "depends_on_past": True}),
        ("pool='p', pool_slots=2, weight_rule='absolute'", {"pool": "p", "pool_slots": 2, "weight_rule": "absolute"}),
        ("task_concurrency=2, trigger_rule='dummy'", {"max_active_tis_per_dag": 2, "trigger_rule": "always"}),
        ("max_active_tis_per_dag=0", {"max_active_tis_per_dag": 0}),
        ("params={'own': 1}", {"params": '{"own": 1}'}),
    ],
)
def test_task_arguments(folder, arguments, expected):
    (task,) = folder.document(source(dag="params={'shared': 0}", task=arguments))["tasks"]
    assert {name: task.get(name) for name in expected} == expected


NO_TIME = {"seconds": 0}


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("schedule=None", {"kind": "none"}),
        ("schedule='@once'", {"kind": "once"}),
        ("schedule='@continuous', max_active_runs=1", {"kind": "continuous"}),
        ("schedule='@daily'", {"kind": "cron_trigger", "expressions": ["0 0 * * *"], "interval": NO_TIME}),
        ("schedule_interval='5 4 * * *'", {"kind": "cron_interval", "expression": "5 4 * * *", "timezone": "UTC"}),
        ("schedule=timedelta(hours=1)", {"kind": "delta_trigger", "delta": {"seconds": 3600}}),
        (
            "schedule_interval=relativedelta(years=1, weeks=1)",
            {"kind": "delta_interval", "delta": {"months": 12, "days": 7, "seconds": 0, "relative": True}},
        ),
        ("timetable=CronDataIntervalTimetable('0 9 * * *', 'Asia/Tokyo')", {"timezone": "Asia/Tokyo"}),
        (
            "schedule=MultipleCronTriggerTimetable('0 1 * * *', '0 2 * * *', timezone='UTC', run_immediately=True)",
            {"expressions": ["0 1 * * *", "0 2 * * *"], "run_immediately": True},
        ),
        ("schedule=EventsTimetable([START])", {"kind": "events", "dates": ["2024-01-01T00:00:00+00:00"]}),
    ],
)
def test_schedules(folder, argument, expected):
    schedule = folder.document(source(dag=f"start_date=START, {argument}"))["schedule"]
    assert {name: schedule[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("dag", "task", "command", "native"),
    [
        ("", "on_failure_callback=print", "'echo {{ ds }}'", True),
        ("user_defined_macros={'m': 1}", "", "'echo plain'", True),
        ("user_defined_macros={'m': 1}", "", "'echo {{ ds }}'", False),
        ("jinja_environment_kwargs={'variable_start_string': '<<'}", "", "'echo << ds }}'", False),
        ("render_template_as_native_obj=True", "", "'true'", False),
        ("", "skip_if='test -e done'", "'true'", False),
        ("", "pre_execute=print", "'true'", False),
        ("", "on_execute_callback=print", "'true'", False),
        ("", "", "literal('echo {{')", False),
    ],
)
def test_only_plain_tasks_are_native(folder, dag, task, command, native):
    assert ("native" in folder.document(source(dag, task, command))["tasks"][0]) == native


def test_a_script_file_is_read_into_the_native_form(folder):
    folder.write("job.sh", "echo {{ ds }}\n")
    assert folder.document(source(command="'job.sh'"))["tasks"][0]["native"]["command"] == "echo {{ ds }}\n"


def test_a_task_repeats_a_param_only_if_the_file_has_changed_it_since(folder):
    document = folder.document("""
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        tables = ["a"]
        with DAG("d", params={"tables": tables, "fixed": [1]}):
            EmptyOperator(task_id="early")
            tables.append("b")
            EmptyOperator(task_id="late")
    """)
    assert [task.get("params") for task in document["tasks"]] == ['{"tables": ["a"]}', None]


def test_two_imports_give_one_document(folder):
    text = source("tags={'x', 'y', 'z'}", "on_success_callback=functools.partial(print, object())")
    assert json.dumps(folder.document(text)) == json.dumps(folder.document(text))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("shedule='@daily'", "'shedule' (did you mean 'schedule'?)"),
        ("schedule='@daily', schedule_interval='@hourly'", "only one of"),
        ("schedule=[Asset('a'), 'b']", "can hold only assets and datasets, not 'b'"),
        ("schedule=type('Workdays', (), {'next_dagrun_info': print})()", "is not a Timetable"),
        ("schedule=type('Odd', (Timetable,), {'validate': lambda self: 1 / 0})()", "ZeroDivisionError"),
        ("schedule=relativedelta(weekday=MO)", "absolute fields"),
        ("schedule=5", "5 is not a valid schedule"),
        ("schedule='@continuous'", "max_active_runs <= 1"),
        ("schedule='@daily', catchup=True", "start_date is required"),
        ("schedule='@daily', params={'n': Param(type='integer')}", "param n"),
        ("sla_miss_callback=5", "sla_miss_callback has to be a function"),
        ("deadline=[object()]", "deadline has to be a DeadlineAlert"),
        ("catchup='False'", "catchup of 'd' has to be True or False"),
        ("start_date='yesterday'", "start_date of 'd' has to be a datetime"),
        ("dagrun_timeout=60", "dagrun_timeout of 'd' has to be a timedelta"),
        ("on_failure_callback='notify'", "on_failure_callback of 'd' has to be a function"),
    ],
)
def test_refused_dag_arguments(folder, arguments, words):
    error = folder.error(source(dag=arguments))
    assert words in error["cause"]
    assert error["line"] == DAG_LINE


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("retrys=1", "'retrys' (did you mean 'retries'?)"),
        ("apend_env=True", "(did you mean 'append_env'?)"),
        ("sla=60", "sla has to be a timedelta"),
        ("outlets=[Asset('airflow://a')]", "is reserved"),
        ("weight_rule='my.Strategy'", "weight_rule 'my.Strategy' gives no weight"),
        ("run_as_user='somebody-else'", "run_as_user"),
        ("executor='KubernetesExecutor'", "executor"),
        ("pool_slots=0", "pool_slots of 't' cannot be less than 1"),
        ("execution_timeout=60", "execution_timeout of 't' has to be a timedelta"),
        ("skip_if=True", "skip_if of 't' has to be a function or a shell command"),
    ],
)
def test_refused_task_arguments(folder, arguments, words):
    error = folder.error(source(task=arguments))
    assert words in error["cause"]
    assert error["line"] == TASK_LINE


def test_an_unknown_arguments_value_is_not_repeated(folder):
    assert "hunter2" not in folder.error(source(task="password='hunter2'"))["cause"]


@pytest.mark.parametrize(
    ("dag", "words"),
    [
        ("default_args={'email': ['a@example.com']}", []),
        ("default_args={'email': 'a@example.com', 'email_on_failure': False, 'email_on_retry': False}", []),
        ("default_args={'email_on_failure': True}", []),
        ("default_args={'catchup': False}", ["catchup in default_args has no effect"]),
    ],
)
def test_warnings(folder, dag, words):
    imported = folder.load(source(dag=dag))
    assert list(imported.dags) == ["d"]
    assert all(word in warning["cause"] for word, warning in zip(words, imported.warnings, strict=True))


def test_an_sla_in_a_file_for_airflow_3_only_gets_a_warning(folder):
    imported = folder.load("import airflow.sdk\n" + source(task="sla=timedelta(hours=1)"))
    assert not imported.errors
    assert any("sla has no effect" in warning["cause"] for warning in imported.warnings)


def test_a_weight_strategy_is_asked_once_at_load(folder):
    imported = folder.load("""
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        from airflow.task.priority_strategy import PriorityWeightStrategy

        class ByName(PriorityWeightStrategy):
            def get_weight(self, ti):
                return len(ti.task_id) - ti.try_number

        with DAG("d", schedule=None):
            EmptyOperator(task_id="seven__", weight_rule=ByName())
    """)
    [task] = imported.documents()[0]["tasks"]
    assert (task["priority_weight"], task["weight_rule"]) == (7, "absolute")
    assert "asked once" in imported.warnings[0]["cause"]
