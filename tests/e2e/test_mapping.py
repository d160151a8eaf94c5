"""Mapped tasks, beyond what the recorded cases cover."""

import textwrap

import pytest

PREAMBLE = """\
import json, os
from airflow.sdk import DAG, BaseOperator, task, task_group
from airflow.providers.standard.operators.python import PythonOperator

def note(line, name="notes"):
    with open(f"{os.environ['OUT']}/{name}", "a") as file:
        print(line, file=file)

@task
def items():
    with open(f"{os.environ['OUT']}/items") as file:
        return json.load(file)

@task
def double(x):
    return x * 2

@task
def show(values):
    note(list(values))

with DAG("mapped", is_paused_upon_creation=False):
"""


def write(home, body, items="[1, 2, 3]"):
    (home.out / "items").write_text(items)
    home.write("mapped.py", PREAMBLE + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n")


def states(home, task_id):
    rows = home.rows("tasks", "states-for-dag-run", "mapped", home.runs("mapped")[-1]["run_id"])
    own = sorted((int(row.get("map_index") or 0), row["state"]) for row in rows if row["task_id"] == task_id)
    return [state for _, state in own]


def test_a_rule_in_a_mapped_group_waits_for_its_own_item(home):
    write(
        home,
        """
        @task
        def first(x):
            note(f"first {x}")

        @task(trigger_rule="none_failed_min_one_success")
        def last(ti):
            note(f"last {ti.map_index + 1}")

        @task_group
        def group(x):
            first(x) >> last()

        group.expand(x=items())
        """,
    )
    home.run("dags", "test", "mapped")
    lines = home.lines("notes")
    assert len(lines) == 6
    assert all(lines.index(f"first {item}") < lines.index(f"last {item}") for item in (1, 2, 3))


def test_clearing_follows_a_changed_length(home):
    write(home, "show(double.expand(x=items()))")
    home.start()
    home.until(lambda: home.rows("dags", "list"))
    home.run("dags", "trigger", "mapped")
    home.finished_runs("mapped")
    for count, items in enumerate(("[5]", "[1, 1, 1, 1]"), start=2):
        (home.out / "items").write_text(items)
        home.run("tasks", "clear", "mapped", "--yes")
        home.until(lambda count=count: len(home.lines("notes")) == count)
        home.finished_runs("mapped")
        assert states(home, "double") == (["success", "removed", "removed"] if items == "[5]" else ["success"] * 4)
    assert home.lines("notes") == ["[2, 4, 6]", "[10]", "[2, 2, 2, 2]"]


@pytest.mark.parametrize(
    ("items", "words"),
    [("[1, 2, 3]", "3 items; [core] max_map_length is 2"), ("null", "pushed none"), ("7", "not int")],
)
def test_a_result_that_cannot_be_mapped_fails_its_producer(home, items, words):
    write(home, "double.expand(x=items())", items)
    assert words in home.run("dags", "test", "mapped", status=1, env={"AIRFLOW__CORE__MAX_MAP_LENGTH": "2"}).stdout
    assert (states(home, "items"), states(home, "double")) == (["failed"], ["upstream_failed"])


def test_results_can_be_mapped_again_returned_and_read_in_pages(home):
    home.write("paging.py", "from etesian.authoring import sequences\nsequences._PAGE = 2")
    write(
        home,
        """
        import paging
        twice = double.expand(x=double.expand(x=items().map(abs)))
        show(task(lambda values: values, task_id="pass_on")(twice))
        """,
        "[1, 2, 3, 4, -5]",
    )
    home.run("dags", "test", "mapped")
    assert home.lines("notes") == ["[4, 8, 12, 16, 20]"]


def test_a_page_of_large_results_is_cut_short_and_none_is_lost(home):
    write(
        home,
        """
        @task(show_return_value_in_logs=False)
        def large(x):
            return str(x) * (9 << 20)

        @task
        def total(values):
            note([len(values._read(0, 100)), *(value[0] for value in values)])

        total(large.expand(x=items()))
        """,
    )
    home.run("dags", "test", "mapped")
    assert home.lines("notes") == ["[2, '1', '2', '3']"]


def test_each_instance_has_its_own_retries_callbacks_and_label(home):
    write(
        home,
        """
        def tell(context):
            note(f"retry {context['task'].op_kwargs['x']} of {context['expanded_ti_count']}")

        @task(retries=1, retry_delay=0, map_index_template="item {{ task.op_kwargs['x'] }}")
        def flaky(x, ti):
            assert x != 2 or ti.try_number == 2

        flaky.expand(x=items()).operator.on_retry_callback = tell
        """,
    )
    assert "Map index 1 is item 2" in home.run("dags", "test", "mapped").stdout
    assert (states(home, "flaky"), home.lines("notes")) == (["success"] * 3, ["retry 2 of 3"])


def test_what_only_the_run_can_refuse(home):
    write(
        home,
        """
        class Noisy(BaseOperator):
            def __init__(self, x, **kwargs):
                super().__init__(on_failure_callback=print, **kwargs)

        Noisy.partial(task_id="noisy").expand(x=[1])
        PythonOperator.partial(task_id="pooled", python_callable=print).expand_kwargs(items())
        task.short_circuit(lambda x: x, task_id="gate").expand(x=[0, 1]) >> double.expand(x=[1, 2])
        """,
        '[{"pool": "other"}]',
    )
    output = home.run("dags", "test", "mapped", status=1).stdout
    assert "Noisy sets on_failure_callback in its constructor" in output
    assert "pool cannot be expanded" in output
    assert "cannot skip 'double', which is mapped separately" in output


def test_one_instance_can_be_tested(home):
    write(home, "double.expand(x=[10, 21])")
    assert "42" in home.run("tasks", "test", "mapped", "double", "--map-index", "1").stdout


def test_a_plain_bash_task_pulls_a_mapped_task_s_results(home):
    write(
        home,
        """
        from airflow.providers.standard.operators.bash import BashOperator
        command = "echo {{ ti.xcom_pull(task_ids='double') | list }} > $OUT/notes"
        double.expand(x=[1, 2]) >> BashOperator(task_id="show", bash_command=command)
        """,
    )
    home.run("dags", "test", "mapped")
    assert home.lines("notes") == ["[2, 4]"]


def test_a_long_dict_and_results_with_and_without_gaps(home):
    write(
        home,
        """
        @task
        def odd(x):
            return x if x % 2 else None

        @task
        def table():
            return {f"k{number}": number for number in range(205)}

        @task
        def few():
            return [0] * 3

        pairs = table()
        show.override(task_id="gaps")(double.expand(x=odd.expand(x=items())))
        show.override(task_id="whole")(double.expand(x=double.expand(x=items()).map(str)))
        show.override(task_id="pairs")(double.expand(x=pairs.zip(few()).map(lambda both: list(both[0]))))
        show.override(task_id="keys")(double.expand(x=pairs.concat(few()).zip(few()).map(lambda both: both[0])))
        """,
        items="[2, 3, 4, 5]",
    )
    home.run("dags", "test", "mapped")
    assert set(home.lines("notes")) == {
        "[6, 10]",
        "['44', '66', '88', '1010']",
        "[['k0', 0, 'k0', 0], ['k1', 1, 'k1', 1], ['k2', 2, 'k2', 2]]",
        "['k0k0', 'k1k1', 'k2k2']",
    }


def test_the_pages_of_a_long_list_are_not_among_its_producers_xcoms(home):
    body = """
        from airflow.providers.standard.operators.empty import EmptyOperator

        @task
        def every_key(ti):
            note(ti.xcom_pull(task_ids="items", key=None) == list(range(101)))

        @task_group
        def group(x):
            EmptyOperator(task_id="nothing")

        source = items()
        group.expand(x=source)
        source >> every_key()
    """
    write(home, body, str(list(range(101))))
    home.run("dags", "test", "mapped")
    assert home.lines("notes") == ["True"]
