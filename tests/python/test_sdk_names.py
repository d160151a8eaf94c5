"""Airflow 3.3's `airflow.sdk`, used as a team's tests use it. tests/upstream runs Airflow's own tests of it."""

import asyncio
import warnings
from datetime import datetime, timedelta

import pytest
from dateutil.relativedelta import relativedelta

import etesian

etesian.activate()

from airflow import sdk  # noqa: E402
from airflow.sdk import DAG, BaseOperator, Param, TaskGroup, task  # noqa: E402
from airflow.sdk.exceptions import AirflowTimetableInvalid, TaskAlreadyInTaskGroup  # noqa: E402

START = datetime(2024, 1, 1)


@pytest.fixture(autouse=True)
def dialect_3(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "3")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("schedule='@daily', catchup=True", "start_date is required"),
        ("schedule='@daily', params={'p': Param(type='string')}", "no valid params"),
        ("schedule='@continuous', max_active_runs=2", "max_active_runs <= 1"),
        ("tags=['t' * 101]", "at most 100"),
    ],
)
def test_a_fault_is_raised_at_once_by_hand_and_stops_only_its_dag_in_a_load(folder, arguments, words):
    with pytest.raises(ValueError, match=words):
        eval(f"DAG('bad', {arguments})")
    imported = folder.load(f"from airflow.sdk import DAG, Param\nbad, good = DAG('bad', {arguments}), DAG('good')")
    [error] = imported.errors
    assert (list(imported.dags), words in error["cause"]) == (["good"], True)


def test_a_task_has_one_role_and_one_group():
    with DAG("d"):
        setup = BaseOperator(task_id="s").as_setup()
        with pytest.raises(ValueError, match="both a setup and a teardown"):
            setup.as_teardown()
        with pytest.raises(TaskAlreadyInTaskGroup):
            TaskGroup("g").add(setup)
    assert not setup.is_teardown


def test_a_dag_and_a_group_give_their_members_and_read_their_documentation(tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Notes")
    with DAG("d", doc_md=str(notes)) as dag, TaskGroup("g", doc_md=str(notes)):
        member = BaseOperator(task_id="t")
    assert dag["g"]["t"] is dag["g.t"] is member
    assert dag.doc_md == dag["g"].doc_md == "# Notes"
    with pytest.raises(KeyError, match="no task or group 't'"):
        dag["t"]


def test_relatives_to_a_depth_and_the_setups_of_a_task():
    with DAG("d") as dag:
        setup, work, teardown, after = (BaseOperator(task_id=name) for name in ("setup", "work", "teardown", "after"))
        setup >> work >> teardown.as_teardown(setups=setup) >> after
    assert work.get_flat_relative_ids(depth=1) == {"teardown"}
    assert list(work.get_upstreams_only_setups_and_teardowns()) == [setup, teardown]
    assert list(after.get_upstreams_only_setups()) == []
    assert dag.partial_subset(["after"], depth=1).task_ids == ["teardown", "after"]


@pytest.mark.parametrize(
    ("dialect", "of_dag", "of_task", "result"),
    [
        ("3", {}, {"render_template_as_native_obj": True}, 2),
        ("3", {"render_template_as_native_obj": True}, {"render_template_as_native_obj": False}, "2"),
        ("3", {"default_args": {"render_template_as_native_obj": True}}, {}, 2),
        ("2", {"default_args": {"render_template_as_native_obj": True}}, {}, "2"),
    ],
)
def test_a_task_chooses_how_it_is_rendered(folder, monkeypatch, dialect, of_dag, of_task, result):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", dialect)
    with DAG("d", schedule=None, start_date=START, **of_dag) as dag:
        task(lambda value: value, task_id="t", **of_task)("{{ 1 + 1 }}")
    assert dag.test().get_task_instance("t").xcom_pull(task_ids="t") == result


def test_a_bash_task_that_renders_native_values_is_left_to_python(folder):
    text = "from airflow.sdk import DAG\nfrom airflow.operators.bash import BashOperator\nwith DAG('d'):\n    "
    call = "BashOperator(task_id='t', bash_command='{{ 1 }}', render_template_as_native_obj=%s)"
    assert ["native" in folder.document(text + call % own)["tasks"][0] for own in (False, True)] == [True, False]


def test_an_async_operator_is_awaited_within_its_timeout():
    class Nap(sdk.BaseAsyncOperator):
        async def aexecute(self, context):
            await asyncio.sleep(context["seconds"])
            return "awake"

    assert Nap(task_id="t").execute({"seconds": 0}) == "awake"
    with pytest.raises(asyncio.TimeoutError):
        Nap(task_id="t", execution_timeout=timedelta(milliseconds=1)).execute({"seconds": 60})


def test_a_notifier_keeps_what_it_sent_and_starts_again_from_its_template():
    class Notifier(sdk.BaseNotifier):
        template_fields = ("text",)
        text = "{{ dag.dag_id }}"

        def notify(self, context):
            pass

    notifier = Notifier()
    for dag_id in ("first", "second"):
        notifier({"dag": DAG(dag_id)})
        assert notifier.text == dag_id


def test_params_know_whose_they_are_and_only_airflow_3_holds_them_to_json(monkeypatch):
    with DAG("d", params={"a": 1, "b": 1}):
        params = BaseOperator(task_id="t", params={"b": 2}).params
    assert sdk.ParamsDict.filter_params_by_source(params, "task") == {"b": 2}
    with pytest.raises(ValueError, match="JSON"):
        Param({1})
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "2")
    assert Param({1}).value == {1}


def test_an_asset_function_gets_the_outlet_events(folder):
    text = "from airflow.sdk import asset\n@asset(schedule=None, tags=['x'])\ndef a(self, outlet_events, b): pass"
    document = folder.document(text)
    assert (document["tags"], document["tasks"][0]["inlets"]) == (["x"], [{"name": "b"}])


def test_a_parameter_may_have_a_default_unless_its_dialects_context_fills_it(monkeypatch):
    def work(start_date="2020", partition_key="all"):
        pass

    with DAG("d"), pytest.raises(ValueError, match="'partition_key'"):
        task(work)()
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "2")
    with DAG("d") as dag:
        task(work)()
    assert dag.task_ids == ["work"]


def test_timetables_take_the_sdks_names():
    timetable = sdk.CronTriggerTimetable(expression="@daily", timezone="UTC", interval=timedelta(hours=1))
    assert (timetable.expression, timetable.timezone, timetable.interval) == ("0 0 * * *", "UTC", timedelta(hours=1))
    with pytest.raises(AirflowTimetableInvalid):
        sdk.CronDataIntervalTimetable("61 * * * *", "UTC").validate()


def test_object_storage_moves_into_a_folder_and_walks(tmp_path):
    top = sdk.ObjectStoragePath(f"file://{tmp_path}/top")
    for name in ("kept", "passed over"):
        (top / name).mkdir(parents=True)
    (top / "a").write_text("a")
    (top / "a").copy_into(top / "passed over")
    (top / "a").move_into(top / "kept")
    seen = {}
    for path, folders, files in top.walk():
        folders[:] = [name for name in folders if name == "kept"]
        seen[path.name] = files
    assert seen == {"top": [], "kept": ["a"]}
    assert (top / "passed over/a").read_text() == "a"


def test_variable_keys_lists_the_stored_ones(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_TEAM_C", "3")
    for key in ("team_a", "team_b", "other"):
        sdk.Variable.set(key, "1")
    assert (sdk.Variable.keys("team_"), len(sdk.Variable.keys())) == (["team_a", "team_b"], 3)


def test_a_partial_that_is_never_expanded_warns():
    with pytest.warns(UserWarning, match="'t' was never mapped"):
        BaseOperator.partial(task_id="t")
    with pytest.warns(UserWarning, match="'g' was never mapped"):
        sdk.task_group(group_id="g")(lambda a, b: None).partial(a=1)


@pytest.mark.parametrize(
    ("timetable", "data"),
    [
        (
            sdk.CronTriggerTimetable("@daily", timezone="Asia/Tokyo", run_immediately=timedelta(minutes=5)),
            {"expression": "0 0 * * *", "timezone": "Asia/Tokyo", "interval": 0.0, "run_immediately": 300.0},
        ),
        (
            sdk.MultipleCronTriggerTimetable("0 1 * * *", "0 2 * * *", timezone="UTC"),
            {"expressions": ["0 1 * * *", "0 2 * * *"], "timezone": "UTC", "interval": 0.0, "run_immediately": False},
        ),
        (sdk.CronDataIntervalTimetable("0 1 * * *", "UTC"), {"expression": "0 1 * * *", "timezone": "UTC"}),
        (sdk.DeltaTriggerTimetable(relativedelta(months=1)), {"delta": {"months": 1}, "interval": 0.0}),
        (sdk.DeltaDataIntervalTimetable(timedelta(days=1)), {"delta": 86400.0}),
    ],
)
def test_a_built_in_timetable_is_serialized_as_in_airflow(timetable, data):
    assert timetable.serialize() == data
    assert type(timetable).deserialize(data) == timetable


def test_a_constructors_warning_names_the_line_that_made_the_task():
    class Old(BaseOperator):
        def __init__(self, **kwargs):
            warnings.warn("old", DeprecationWarning, stacklevel=2)
            super().__init__(**kwargs)

    with pytest.warns(DeprecationWarning, match="old") as caught:
        made = Old(task_id="t")
    assert (caught[0].filename, caught[0].lineno) == made._defined_at


def test_a_uri_that_its_provider_refuses_is_an_error_only_for_an_asset(monkeypatch):
    from airflow.datasets import Dataset

    def refuse(parts):
        raise ValueError("it needs a table")

    monkeypatch.setattr("etesian.values.assets._handler_of", lambda scheme: refuse)
    with pytest.raises(ValueError, match="needs a table"):
        sdk.Asset("postgres://host/db/")
    with pytest.warns(UserWarning, match="needs a table"):
        assert Dataset("postgres://host/db/").uri == "postgres://host/db"
