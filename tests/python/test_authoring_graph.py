"""Tasks, groups and the edges between them. The expected edges are those that Airflow 3.1.8 makes."""

import copy
import sys
from datetime import datetime, timedelta

import pendulum
import pytest

from etesian.authoring.dag import DAG
from etesian.authoring.edges import Label, chain, chain_linear, cross_downstream
from etesian.authoring.operator import BaseOperator
from etesian.authoring.task_group import TaskGroup
from etesian.exceptions import AirflowDagCycleException, AirflowException, DuplicateTaskIdFound, ParamValidationError
from etesian.loading.document import to_document
from etesian.values.params import Param, process_params


class Say(BaseOperator):
    template_fields = ("text",)

    def __init__(self, *args, text="", volume=1, **kwargs):
        super().__init__(*args, **kwargs)
        self.text = text
        self.volume = volume


@pytest.fixture
def dag(folder):
    with DAG("subject") as dag:
        yield dag


def tasks(names):
    return [Say(task_id=name) for name in names]


def edges(dag):
    return " ".join(sorted(f"{before}>{task.task_id}" for task in dag.tasks for before in task.upstream_task_ids))


@pytest.mark.parametrize(
    ("wiring", "expected"),
    [
        ("a >> b >> c", "a>b b>c"),
        ("a << b << c", "b>a c>b"),
        ("a >> [b, c] >> d", "a>b a>c b>d c>d"),
        ("[a, b] << c", "c>a c>b"),
        ("a.output >> (b, c.output)", "a>b a>c"),
        ("a >> Label('x') >> [b, c]", "a>b a>c"),
        ("[a, b] >> Label('x') >> c", "a>c b>c"),
        ("a << Label('x') << b", "b>a"),
        ("a.set_downstream(b, Label('x'))", "a>b"),
        ("chain(a, [b, c], [d, e])", "a>b a>c b>d c>e"),
        ("chain(a, [Label('x'), Label('y')], [b, c], d)", "a>b a>c b>d c>d"),
        ("chain_linear(a, [b, c], [d, e])", "a>b a>c b>d b>e c>d c>e"),
        ("cross_downstream([a, b], [c, d])", "a>c a>d b>c b>d"),
        ("a >> b >> c.as_teardown(setups=a)", "a>b a>c b>c"),
    ],
)
def test_wiring(dag, wiring, expected):
    helpers = {each.__name__: each for each in (Label, chain, chain_linear, cross_downstream)}
    exec(wiring, helpers | dict(zip("abcde", tasks("abcde"), strict=True)))
    assert edges(dag) == expected


def test_bad_wiring_is_explained(dag):
    a, b, c = tasks("abc")
    with pytest.raises(ValueError, match="2 and 1 members"):
        chain([a, b], [c])
    with pytest.raises(TypeError, match="not str"):
        a >> "b"
    with pytest.raises(AirflowException, match="more than one DAG"):
        a >> Say(task_id="far", dag=DAG("other"))


def test_a_task_without_a_dag_joins_that_of_its_neighbour(folder):
    dag = DAG("subject")
    Say(task_id="a", dag=dag) >> Say(task_id="b")
    dag >> Say(task_id="c")
    assert (dag.task_ids, edges(dag)) == (["a", "b", "c"], "a>b")


def test_groups_prefix_ids_and_link_by_their_ends(dag):
    first, last = tasks(["first", "last"])
    with TaskGroup("outer") as outer:
        (a,) = tasks("a")
        with TaskGroup("inner") as inner:
            tasks("bc")
        with TaskGroup("bare", prefix_group_id=False):
            tasks("d")
        a >> inner
    first >> outer >> last
    assert edges(dag) == (
        "d>last first>d first>outer.a outer.a>outer.inner.b outer.a>outer.inner.c outer.inner.b>last outer.inner.c>last"
    )
    groups = [(group["id"], group["parent"]) for group in to_document(dag)["groups"]]
    assert groups == [("outer", None), ("outer.inner", "outer"), ("outer.bare", "outer")]


def test_an_empty_group_keeps_the_order(dag):
    a, b = tasks("ab")
    a >> TaskGroup("nothing") >> b
    assert edges(dag) == "a>b"


def test_empty_groups_in_a_row_keep_the_order(dag):
    a, b = tasks("ab")
    with TaskGroup("full") as full:
        tasks("c")
    a >> TaskGroup("one") >> TaskGroup("two") >> b >> TaskGroup("three") >> TaskGroup("four") >> full
    assert edges(dag) == "a>b b>full.c"


def test_what_follows_a_group_does_not_wait_for_its_teardown(dag):
    with TaskGroup("g") as group:
        up, work, down = tasks(["up", "work", "down"])
        up >> work >> down.as_teardown(setups=up)
    group >> Say(task_id="next")
    assert dag.get_task("next").upstream_task_ids == {"g.work"}


def test_a_label_that_leaves_a_group_starts_from_its_leaves(dag):
    with TaskGroup("g"):
        a, _ = tasks("ab")
    a >> Label("why") >> Say(task_id="c")
    assert edges(dag) == "g.a>c g.b>c"
    assert to_document(dag)["edge_labels"][0] == {"from": "g.a", "to": "c", "label": "why"}


def test_nested_setup_blocks(dag):
    up, down = tasks(["up", "down"])
    with down.as_teardown(setups=up):
        chain(*tasks("ab"))
        up2, down2 = tasks(["up2", "down2"])
        with down2.as_teardown(setups=up2):
            tasks("c")
    assert edges(dag) == "a>b b>down c>down2 down2>down up2>c up2>down2 up>a up>down up>up2"
    assert (up.is_setup, down.trigger_rule) == (True, "all_done_setup_success")


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ("as_setup", "inner>work up>down up>inner work>down"),
        ("as_teardown", "inner>down up>down up>work work>inner"),
    ],
)
def test_an_inner_block_takes_what_it_lacks_from_the_outer(dag, inner, expected):
    up, down = tasks(["up", "down"])
    with down.as_teardown(setups=up), getattr(Say(task_id="inner"), inner)():
        tasks(["work"])
    assert edges(dag) == expected


def test_nested_blocks_may_share_their_setups(dag):
    up, up2, down, down2 = tasks(["up", "up2", "down", "down2"])
    with down.as_teardown(setups=[up, up2]), down2.as_teardown(setups=[up, up2]):
        tasks("w")
    assert edges(dag) == "down2>down up2>down up2>down2 up2>w up>down up>down2 up>w w>down2"


def test_a_result_in_a_template_field_is_an_edge(dag):
    a, b = tasks("ab")
    c = Say(task_id="c", text={"deep": [a.output["key"]]})
    c.text = b.output
    assert edges(dag) == "a>c b>c"


def test_ids_are_unique_among_tasks_and_groups(dag):
    tasks("a")
    TaskGroup("g")
    for make in (lambda: tasks("a"), lambda: tasks("g"), lambda: TaskGroup("a")):
        with pytest.raises(DuplicateTaskIdFound, match=r"test_authoring_graph.py:\d+"):
            make()
    assert TaskGroup("g", add_suffix_on_collision=True).group_id == "g__1"


def test_a_cycle_is_spelled_out(dag):
    a, b, c, d = tasks("abcd")
    d >> a >> b >> c >> a
    with pytest.raises(AirflowDagCycleException, match="a >> b >> c >> a"):
        dag.validate()


def test_depth_needs_no_recursion(dag):
    line = tasks(f"t{number}" for number in range(sys.getrecursionlimit() * 2))
    chain(*line)
    dag.validate()
    assert list(dag.topological_sort()) == line
    assert len(line[0].get_flat_relative_ids()) == len(line) - 1
    assert to_document(dag)["tasks"][-1]["upstream"] == [line[-2].task_id]
    assert copy.deepcopy(dag).get_task("t1").upstream_task_ids == {"t0"}


def test_default_args_reach_every_constructor(folder):
    class Mixin:
        def __init__(self, *, colour, **kwargs):
            super().__init__(**kwargs)
            self.colour = colour

    class Mixed(Mixin, Say):
        pass

    defaults = {"colour": "red", "volume": 5, "retries": 1, "owner": "dag", "for_another_operator": 0}
    with DAG("subject", default_args=defaults), TaskGroup("g", default_args={"retries": 2, "volume": 6}):
        task = Mixed(task_id="t", volume=7, default_args={"owner": "task"})
    assert (task.colour, task.volume, task.retries, task.owner) == ("red", 7, 2, "task")
    with pytest.raises(TypeError, match="missing keyword argument 'colour'"):
        Mixed(task_id="t")


def test_settings_give_the_last_defaults(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_RETRIES", "4")
    monkeypatch.setenv("AIRFLOW__OPERATORS__DEFAULT_OWNER", "team")
    monkeypatch.setenv("AIRFLOW__CORE__MAX_ACTIVE_RUNS_PER_DAG", "3")
    task = Say(task_id="t", dag=DAG("subject"))
    assert (task.retries, task.owner, task.dag.max_active_runs) == (4, "team", 3)


def test_values_assigned_later_are_converted_too(dag):
    (task,) = tasks("a")
    task.retry_delay, task.retries, task.on_failure_callback = 7, "2", print
    assert (task.retry_delay, task.retries, task.on_failure_callback) == (timedelta(seconds=7), 2, [print])
    with pytest.raises(ValueError, match="trigger_rule of 'a' must be one of"):
        task.trigger_rule = "all_sucess"


def test_a_tasks_dates_stay_within_the_dags(folder):
    with DAG("subject", start_date=datetime(2024, 2, 1), end_date=datetime(2024, 4, 1)) as dag:
        Say(task_id="wide", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 5, 1))
        Say(task_id="narrow", start_date=datetime(2024, 3, 1), end_date=datetime(2024, 3, 2))
    wide, narrow = to_document(dag)["tasks"]
    assert not {"start_date", "end_date"} & wide.keys()
    assert (narrow["start_date"], narrow["end_date"]) == ("2024-03-01T00:00:00+00:00", "2024-03-02T00:00:00+00:00")


@pytest.mark.parametrize(("dialect", "month"), [(2, "02"), (3, "01")])
def test_a_start_date_in_default_args_that_no_task_takes_counts_only_in_dialect_3(folder, dialect, month):
    with DAG("subject", schedule="@once", default_args={"start_date": datetime(2024, 1, 1)}) as dag:
        Say(task_id="late", start_date=datetime(2024, 2, 1))
    dag.dialect = dialect
    assert to_document(dag)["start_date"] == f"2024-{month}-01T00:00:00+00:00"


def test_a_start_date_in_text_is_in_the_dags_zone(folder):
    start = pendulum.datetime(2024, 1, 1, tz="Europe/Berlin")
    with DAG("subject", start_date=start, default_args={"start_date": "2024-01-01"}):
        assert Say(task_id="t").start_date == start


def test_runs_end_with_the_tasks_only_if_all_of_them_end(folder):
    with DAG("subject", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=True) as dag:
        Say(task_id="retired", end_date=datetime(2024, 1, 1))
        first = dag.next_dagrun_info(None).data_interval
        assert dag.next_dagrun_info(first) is None
        Say(task_id="lasting")
        assert dag.next_dagrun_info(first).logical_date.day == 2


def test_params_merge_and_keep_their_schema(folder):
    with DAG("subject", params={"n": Param(1, type="integer"), "who": "dag"}) as dag:
        task, other = Say(task_id="t", params={"n": 2}), Say(task_id="other")
        with pytest.raises(ParamValidationError, match="param n"):
            Say(task_id="bad", params={"n": "two"})
    assert process_params(dag, task, {"who": "conf"}) == {"n": 2, "who": "conf"}
    assert process_params(dag, other, None) == {"n": 1, "who": "dag"}
    with pytest.raises(ParamValidationError, match="'x' is not of type 'integer'"):
        process_params(dag, task, {"n": "x"})


@pytest.mark.parametrize(("schedule", "hour"), [("0 */6 * * *", 6), (timedelta(hours=5), 5)])
def test_a_dag_knows_its_next_runs(folder, schedule, hour):
    dag = DAG("subject", schedule=schedule, start_date=datetime(2024, 1, 1), catchup=True)
    first = dag.next_dagrun_info(None)
    second = dag.next_dagrun_info(first.data_interval)
    assert (first.logical_date, second.logical_date.hour) == (dag.start_date, hour)
    assert dag.following_schedule(first.logical_date) == second.logical_date


def test_params_that_an_operator_assigns_stay_a_plain_dict(dag):
    (task,) = tasks("a")
    task.params = {"page": 1}
    assert list(task.params.items()) == [("page", 1)]
    assert to_document(dag)["tasks"][0]["params"] == '{"page": 1}'
