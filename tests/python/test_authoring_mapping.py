"""What mapped tasks record, and what is refused at import. The conformance cases cover their runs."""

import pickle

import pytest

from etesian.authoring.sequences import Joined, Mapped, Zipped
from etesian.utils.types import NOTSET

HEADER = """\
from airflow.sdk import DAG, task, task_group
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
@task
def each(x, y=0): pass
with DAG('d', default_args={'retries': 2}):
    a, b = (BashOperator(task_id=name, bash_command='true').output for name in 'ab')
    """
A, B = {"task": "a"}, {"task": "b"}


def tasks(folder, body):
    return {task["task_id"]: task for task in folder.document(HEADER + body)["tasks"]}


@pytest.mark.parametrize(
    ("expansion", "length", "upstream"),
    [
        ("expand(x=[])", 0, []),
        ("expand(x=range(3), y={'k': 1, 'l': 2})", 6, []),
        ("expand(x=a)", A, ["a"]),
        ("expand(x=[a, b])", 2, ["a", "b"]),
        ("partial(y=b).expand(x=a.map(str))", A, ["a", "b"]),
        ("expand(x=a, y=[1, 2])", {"product": [A, 2]}, ["a"]),
        ("expand(x=a.zip(b))", {"min": [A, B]}, ["a", "b"]),
        ("expand(x=a.zip(b, fillvalue=None).concat(a))", {"sum": [{"max": [A, B]}, A]}, ["a", "b"]),
        ("expand_kwargs([{'x': 1}, b])", 2, ["b"]),
        ("expand_kwargs(a)", A, ["a"]),
    ],
)
def test_lengths_and_edges(folder, expansion, length, upstream):
    task = tasks(folder, f"each.{expansion}")["each"]
    assert (task["length"], task.get("upstream", []), task["retries"]) == (length, upstream, 2)


def test_only_python_can_expand_or_measure(folder):
    found = tasks(
        folder,
        "BashOperator.partial(task_id='m').expand(bash_command=a); "
        "EmptyOperator.partial(task_id='e').expand(params=[{}])",
    )
    assert [name for name, task in found.items() if "native" in task] == ["b", "e"]
    assert found["m"]["operator"] == "BashOperator"


def test_a_mapped_groups_tasks_share_its_length(folder):
    body = "task_group(group_id='g')(lambda x: BashOperator(task_id='t', bash_command='true') >> each(x)).expand(x=a)"
    found = tasks(folder, body)
    assert [(found[name]["length"], found[name]["mapped_group"]) for name in ("g.t", "g.each")] == [(A, "g")] * 2
    assert (found["g.t"]["upstream"], found["g.each"]["upstream"]) == (["a"], ["a", "g.t"])
    assert "native" not in found["g.t"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("each.expand()", "needs an argument"),
        ("each.expand(x='abc')", "unexpected type 'str'"),
        ("each.expand(z=[1])", "each.expand(): 'z'"),
        ("each.expand(x=a['key'])", "custom key 'key'"),
        ("each.partial(x=1).expand(x=[1])", "already specified"),
        ("each.expand_kwargs([1])", "list of dicts"),
        ("each.override(retrys=1).expand(x=[1])", "did you mean 'retries'"),
        ("each.override(trigger_rule='always').expand(x=a)", "trigger rule always"),
        ("each.expand(x=a.map(each))", "not a @task"),
        ("BashOperator.partial(task_id='m', comand='x')", "'comand'"),
        ("BashOperator.partial(task_id='m', bash_command='x').expand(pool=['p'])", "pool cannot be expanded"),
        ("BashOperator.partial(task_id='m').expand_kwargs([{'retries': 1}])", "retries cannot be expanded"),
        ("task_group(group_id='g')(lambda x: each.expand(x=[1])).expand(x=a)", "inside a mapped task group"),
    ],
)
def test_refusals(folder, body, words):
    error = folder.error(HEADER + body)
    assert words in error["cause"]
    assert error["line"] == HEADER.count("\n") + 1


@pytest.mark.parametrize(
    ("lazy", "expected"),
    [
        (Mapped([1, 2, 3], str), ["1", "2", "3"]),
        (Zipped([[1, 2, 3], "ab"], NOTSET), [(1, "a"), (2, "b")]),
        (Zipped([[1, 2], "a"], None), [(1, "a"), (2, None)]),
        (Joined([[1], [], [2, 3]]), [1, 2, 3]),
    ],
)
def test_lazy_sequences_act_as_lists(lazy, expected):
    assert [lazy[index] for index in range(-len(expected), len(expected))] == expected * 2
    assert (list(lazy), lazy[::-1], pickle.loads(pickle.dumps(lazy))) == (expected, expected[::-1], expected)
    with pytest.raises(IndexError):
        lazy[len(expected)]


def test_a_value_that_is_known_only_at_run_time_may_be_printed_and_is_a_warning_in_a_field(folder):
    printed = folder.load(HEADER + "task_group(group_id='g')(lambda x: print(f'{x} {a.map(str)}')).expand(x=a)")
    assert (printed.errors, printed.warnings) == ([], [])
    for body in ("task_group(group_id='g')(lambda x: each(f'{x}.csv')).expand(x=a)", "each(f'{a.zip(b)}')"):
        imported = folder.load(HEADER + body)
        [warning] = imported.warnings
        assert (list(imported.dags), "known only when it runs" in warning["cause"]) == (["d"], True)


@pytest.mark.parametrize(
    "expansion", ["expand(params=[{'b': 1}])", "expand_kwargs([{'params': {'b': 1}}])"], ids=["each", "dicts"]
)
@pytest.mark.parametrize("fixed", ["params={'a': 0, 'b': 0}", "default_args={'params': {'a': 0, 'b': 0}}"])
def test_expanded_params_are_merged_over_the_fixed_ones(folder, fixed, expansion):
    imported = folder.load(HEADER + f"BashOperator.partial(task_id='m', bash_command='true', {fixed}).{expansion}")
    assert imported.dags["d"]["m"].unmap({"params": {"b": 1}}).params == {"a": 0, "b": 1}


@pytest.mark.parametrize(("dialect", "slots"), [("2", None), ("3", 4)])
def test_a_mapped_task_has_its_constructors_defaults_in_airflow_3(folder, monkeypatch, dialect, slots):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", dialect)
    body = """
    class Heavy(BashOperator):
        def __init__(self, retries=7, pool_slots=4, **kwargs):
            super().__init__(retries=retries, pool_slots=pool_slots, **kwargs)
    Heavy.partial(task_id='m').expand(bash_command=['true'])"""
    mapped = tasks(folder, body)["m"]
    assert (mapped["retries"], mapped.get("pool_slots")) == (2, slots)
