"""What the decorators record. The conformance cases cover what their tasks do when run."""

from typing import TypedDict

import pytest

from etesian.taskflow.decorators import dag, setup, task, task_group, teardown

pytestmark = pytest.mark.usefixtures("folder")


class Totals(TypedDict):
    count: int


@task
def number(value=1):
    return value


def upstreams(made):
    return {each.task_id: sorted(each.upstream_task_ids) for each in made.tasks}


def test_calls_make_tasks_and_arguments_make_edges():
    @task_group
    def twice(value):
        return number(number(value))

    @dag(tags=["t"])
    def flow(size=3):
        """Its manual."""
        first = number(size)
        number.override(task_id="number__7")([twice(first), twice(first)])
        number()

    made = flow()
    assert (made.dag_id, made.doc_md, made.params) == ("flow", "Its manual.", {"size": 3})
    assert upstreams(made) == {
        "number": [],
        "twice.number": ["number"],
        "twice.number__1": ["twice.number"],
        "twice__1.number": ["number"],
        "twice__1.number__1": ["twice__1.number"],
        "number__7": ["twice.number__1", "twice__1.number__1"],
        "number__8": [],
    }
    assert number.function(5) == 5


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [(dict, True), (dict[str, int], True), ("Totals", True), (list, False), (dict | None, False), ("Absent", False)],
)
def test_multiple_outputs_follows_the_return_type(annotation, expected):
    def function():
        pass

    function.__annotations__["return"] = annotation
    assert task(function)().operator.multiple_outputs == expected
    assert not task(function, multiple_outputs=False)().operator.multiple_outputs


def test_a_call_that_would_fail_fails_at_import():
    @task
    def needs(value, ti, ds=None):
        pass

    assert needs(1).operator.op_args == (1,)
    assert needs.override(default_args={"value": 2})().operator.op_kwargs == {"value": 2}
    with pytest.raises(TypeError, match=r"needs\(\): missing a required argument: 'value'"):
        needs()
    with pytest.raises(TypeError, match="unexpected keyword argument 'other'"):
        needs(1, other=2)
    with pytest.raises(TypeError, match="not iterable"):
        _, _ = needs(1)


@pytest.mark.parametrize("option", [{"op_args": [2]}, {"op_kwargs": {"value": 2}}])
def test_a_call_refuses_the_decorators_own_arguments_for_the_function(option):
    with pytest.raises(TypeError, match=f"takes {min(option)} only for expand"):
        number.override(**option)()


def test_setup_and_teardown():
    @dag
    def flow():
        up = setup(task(lambda: 0, task_id="up"))()
        down = teardown(on_failure_fail_dagrun=True)(task(lambda: 0, task_id="down"))()
        with up >> down:
            number()

    made = flow()
    assert upstreams(made) == {"up": [], "down": ["number", "up"], "number": ["up"]}
    down = made.get_task("down")
    assert (down.trigger_rule, down.on_failure_fail_dagrun) == ("all_done_setup_success", True)


def test_a_missing_form_is_named():
    with pytest.raises(AttributeError, match=r"@task\.docker is in no installed provider"):
        task.docker
