"""Assets and Datasets as users write them, under the real service."""

import textwrap

HEADER = """\
import os
from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator

def note(name, *values):
    with open(os.path.join(os.environ["OUT"], name), "a") as out:
        print(*values, file=out)
"""


def write(home, text, name="d.py"):
    home.write(name, HEADER + textwrap.dedent(text))


def start(home, *dag_ids):
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "False"
    home.start()
    home.until(lambda: set(dag_ids) <= {row["dag_id"] for row in home.rows("dags", "list")})
    assert home.rows("dags", "list-import-errors", status=None) == []


def trigger(home, dag_id, count=1):
    home.run("dags", "trigger", dag_id)
    return home.finished_runs(dag_id, count)


def test_conditions_and_the_events_that_a_run_sees(home):
    write(
        home,
        """
        from airflow.sdk import Asset, Metadata
        a, b = Asset("s3://lake/a"), Asset("b", "s3://lake/b/")
        with DAG("make_a"):
            @task(outlets=[a])
            def make(run_id):
                yield Metadata(a, {"big": 2**70})
                return "made"
            make()
        with DAG("make_b"):
            BashOperator(task_id="native", bash_command="true", outlets=[b])
        with DAG("skips_b"):
            BashOperator(task_id="skips", bash_command="exit 99", outlets=[b])
        for name, condition in {"both": a & Asset.ref(uri="s3://lake/b"), "either": a | b}.items():
            with DAG(name, schedule=condition):
                @task(inlets=[a])
                def read(dag, dag_run, triggering_asset_events, inlet_events):
                    counts = len(triggering_asset_events[a]), len(triggering_asset_events[b])
                    last = inlet_events[a][-1]
                    made = last.source_task_instance.xcom_pull()
                    note(dag.dag_id, dag_run.run_type.value, dag_run.logical_date, *counts, last.extra, made)
                read()
        """,
    )
    start(home, "both", "either")
    for count in (1, 2):
        trigger(home, "make_a", count)
        home.finished_runs("either", count)
    trigger(home, "skips_b")
    assert home.runs("both") == []
    trigger(home, "make_b")
    home.finished_runs("both")
    home.finished_runs("either", 3)
    line = f"asset_triggered None {{}} {{{{'big': {2**70}}}}} made".format
    assert home.lines("both") == [line("2 1")]
    assert home.lines("either") == [line("1 0"), line("1 0"), line("0 1")]


def test_a_task_updates_the_outlets_that_it_ends_with(home):
    write(
        home,
        """
        from airflow.sdk import Asset, AssetAlias
        known, alias = Asset("s3://lake/known"), AssetAlias("alias")
        with DAG("d"):
            @task
            def give(value):
                return value
            @task
            def take(asset, task):
                note("inlets", task.inlets == [asset] == [known])
            @task(outlets=[known])
            def drops(task):
                task.outlets.clear()
            @task
            def adds_alias(task, outlet_events):
                task.outlets.append(alias)
                outlet_events[alias].add(known)
            take(give.override(task_id="listed", outlets=[known])(known))
            give.override(task_id="unlisted")([known])
            give.override(task_id="unknown")(Asset("s3://lake/unknown"))
            drops(), adds_alias()
        with DAG("reader"):
            @task(inlets=[known])
            def read(inlet_events):
                note("sources", " ".join(sorted(event.source_task_id for event in inlet_events[known])))
            read()
        """,
    )
    start(home, "d", "reader")
    assert [run["state"] for dag_id in ("d", "reader") for run in trigger(home, dag_id)] == ["success"] * 2
    assert home.lines("sources") == ["adds_alias listed unlisted"]
    assert [asset["uri"] for asset in home.rows("assets", "list")] == ["s3://lake/known"]
    assert home.lines("inlets") == ["True"]


def test_airflow_2s_datasets_with_an_alias_and_a_timetable(home):
    write(
        home,
        """
        import datetime
        from airflow.datasets import Dataset, DatasetAlias
        from airflow.timetables.datasets import DatasetOrTimeSchedule
        from airflow.timetables.simple import OnceTimetable
        with DAG("make", schedule_interval=None):
            @task(outlets=[DatasetAlias("out")])
            def make(outlet_events):
                outlet_events["out"].add(Dataset("s3://lake/x/"), extra={"n": 1})
            make()
        with DAG("by_alias", schedule=[DatasetAlias("out")], start_date=datetime.datetime(2024, 1, 1)):
            first = "(triggering_dataset_events['s3://lake/x'] | first)"
            shown = f"{{{{ {first}.extra.n }}}} {{{{ {first}.source_dag_run.dag_id }}}} {{{{ dag_run.run_type }}}}"
            BashOperator(task_id="read", bash_command=f"echo {shown} {{{{ ds | length }}}} >> $OUT/by_alias")
        either = DatasetOrTimeSchedule(timetable=OnceTimetable(), datasets=[Dataset("s3://lake/x", {"k": "v"})])
        with DAG("or_time", schedule=either, start_date=datetime.datetime(2024, 1, 1)):
            BashOperator(task_id="read", bash_command="echo {{ dag_run.run_type }} >> $OUT/or_time")
        """,
    )
    start(home, "make", "by_alias", "or_time")
    home.finished_runs("or_time")
    trigger(home, "make")
    home.finished_runs("by_alias")
    home.finished_runs("or_time", 2)
    assert home.lines("by_alias") == ["1 make dataset_triggered 10"]
    assert home.lines("or_time") == ["scheduled", "dataset_triggered"]


def test_asset_functions_across_files(home):
    write(
        home,
        """
        from airflow.sdk import asset
        @asset(schedule=None, uri="file:///raw", extra={"owner": "us"})
        def raw(self, context):
            context["outlet_events"][self].extra = {"rows": 3}
        """,
        "producer.py",
    )
    write(
        home,
        """
        from airflow.sdk import Asset, asset
        from producer import raw
        @asset.multi(schedule=raw, outlets=[Asset("left"), Asset("right")])
        def split(context, raw):
            note("seen", raw.uri, raw.extra, context["inlet_events"][raw][-1].extra)
        @asset(schedule=split)
        @task(retries=1)
        def joined(triggering_asset_events):
            note("seen", sorted(each.name for each in triggering_asset_events))
        """,
        "consumer.py",
    )
    start(home, "raw", "split", "joined")
    trigger(home, "raw")
    home.finished_runs("joined")
    assert home.lines("seen") == ["file:///raw {'owner': 'us'} {'rows': 3}", "['left', 'right']"]


def test_an_extra_that_is_not_json_fails_the_task_by_name(home):
    write(
        home,
        """
        from airflow.sdk import Asset
        with DAG("d"):
            @task(outlets=[Asset("a")])
            def make(outlet_events):
                outlet_events[Asset("a")].extra["when"] = object()
            make()
        """,
    )
    result = home.run("dags", "test", "d", status=1)
    assert "the extra for asset 'a' must be a dict of JSON values" in result.stdout + result.stderr


def test_an_asset_function_is_tested_in_a_fresh_home(home):
    head = "from airflow.sdk import asset\n\n"
    home.write("rates.py", head + "@asset(schedule=None, uri='s3://lake/rates')\ndef rates(): pass")
    home.write("totals.py", head + "@asset(schedule=None)\ndef totals(self, rates): print(self.name, rates.uri)")
    assert "totals s3://lake/rates" in home.run("dags", "test", "totals").stdout
