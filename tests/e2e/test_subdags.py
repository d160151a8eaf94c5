"""Airflow 2's SubDAGs, under the service."""

import pytest

FAMILY = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.subdag import SkippedStatePropagationOptions, SubDagOperator

def section(parent, last):
    with DAG(f"{parent}.section", schedule_interval="@daily", start_date=datetime(2024, 1, 1)) as child:
        facts = "{{ run_id }} {{ data_interval_end | ds }} {{ next_ds }} {{ dag_run.conf.region }}"
        BashOperator(task_id="first", bash_command=f"echo {facts} >> $OUT/first") >> BashOperator(
            task_id="last", bash_command=f"echo ran >> $OUT/last; {last}"
        )
    return child

day = datetime(2024, 1, 2)
with DAG("parent", schedule_interval="@daily", start_date=day, end_date=day):
    SubDagOperator(task_id="section", subdag=section("parent", %r), conf={"region": "east"}, %s) >> BashOperator(
        task_id="after", bash_command="echo ran >> $OUT/after"
    )
"""


def run_family(home, last="true", arguments=""):
    home.write("family.py", FAMILY % (last, arguments))
    home.run("dags", "unpause", "parent")
    home.start()
    return home.finished_runs("parent")[0]


def times_run(home):
    return [len(home.lines(name)) for name in ("first", "last", "after")]


def clear(home, *arguments, then):
    home.run("tasks", "clear", "--yes", *arguments)
    home.until(lambda: times_run(home) == then and home.runs("parent")[0]["state"] == "success")


def test_a_subdag_runs_for_its_parents_date_alone_and_is_cleared_and_paused_with_it(home):
    assert run_family(home)["state"] == "success"
    assert home.lines("first") == ["scheduled__2024-01-02T00:00:00+00:00 2024-01-03 2024-01-03 east"]
    clear(home, "parent", "--task-regex", "section", then=[2, 2, 1])
    clear(home, "parent.section", "--task-regex", "last", then=[2, 3, 2])
    clear(home, "parent", "--exclude-subdags", then=[2, 3, 3])
    assert len(home.runs("parent.section")) == 1
    home.run("dags", "pause", "parent")
    assert {str(dag["is_paused"]) for dag in home.rows("dags", "list")} == {"True"}


@pytest.mark.parametrize("mode", ["poke", "reschedule"])
def test_a_retry_runs_only_what_failed(home, mode):
    arguments = f"retries=1, retry_delay=timedelta(0), mode='{mode}', poke_interval=0.2"
    assert run_family(home, "[ $(wc -l < $OUT/last) = 2 ]", arguments)["state"] == "success"
    assert times_run(home) == [1, 2, 1]


def test_a_failed_subdag_fails_its_operator(home):
    run_family(home, "false")
    assert home.states("parent") == {"section": "failed", "after": "upstream_failed"}


def test_a_skipped_leaf_can_skip_what_follows_the_operator(home):
    run_family(home, "exit 99", "propagate_skipped_state=SkippedStatePropagationOptions.ANY_LEAF")
    assert home.states("parent") == {"section": "success", "after": "skipped"}
