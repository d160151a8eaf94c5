"""What a task can read: its context, templates, XComs, Variables, Connections and earlier runs."""

import json

import pytest


def value_of(worker, expression, imports="", **job):
    worker.write_task(f"{imports}\ndef f(**c):\n    ti = c['ti']\n    return repr(({expression}))")
    return worker.do(**job).result


def run_row(run_id, day, state):
    date = f"2024-03-0{day}T00:00:00+00:00"
    dates = dict.fromkeys(("logical_date", "data_interval_start", "start_date"), date)
    return {"dag_id": "d", "run_id": run_id, "run_type": "scheduled", "state": state, **dates}


def test_removed_names_are_always_in_python_but_in_templates_only_when_allowed(worker):
    worker.write_task(
        "f = lambda execution_date, prev_ds, next_ds_nodash: [str(execution_date), prev_ds, next_ds_nodash]"
    )
    neighbours = {"previous_logical_date": "2024-03-04T06:30:00Z", "next_logical_date": "2024-03-06T06:30:00Z"}
    assert worker.do(**neighbours).result == ["2024-03-05 06:30:00+00:00", "2024-03-04", "20240306"]
    assert worker.do(run={"run_type": "manual"}, **neighbours).result[1:] == ["2024-03-05", "20240305"]
    worker.write_task("f = lambda text: text", "op_args=['{{ yesterday_ds }}']")
    assert worker.do(removed_names=True).result == "2024-03-04"
    assert "'yesterday_ds' is undefined" in worker.do().done["error"]


def test_the_last_success_is_looked_up_only_when_it_is_read(worker):
    worker.store.runs = [run_row("a", 1, "success"), run_row("b", 2, "success"), run_row("c", 3, "failed")]
    worker.write_task("f = lambda text: text", "op_args=['{{ ds }}']")
    assert worker.do().result == "2024-03-05"
    assert "run.find" not in worker.store.methods
    assert value_of(worker, "c['prev_start_date_success'].day, c['prev_end_date_success']") == "(2, None)"
    assert worker.store.methods.count("run.find") == 1


def test_read_only_queries(worker):
    worker.store.runs = [run_row("a", 1, "success"), run_row("b", 2, "failed")]
    worker.store.tasks = [
        {"run_id": "b", "task_id": name, "map_index": -1, "state": name} for name in ("failed", "success")
    ]
    imports = "from airflow.models import DagRun"
    assert value_of(worker, "[run.run_id for run in DagRun.find(dag_id='d')]", imports) == "['a', 'b']"
    assert value_of(worker, "ti.get_previous_dagrun('success').run_id") == "'a'"
    assert value_of(worker, "c['dag_run'].get_previous_dagrun(c['dag_run'], state='success').run_id") == "'a'"
    assert value_of(worker, "DagRun.find('d', run_id=[]), DagRun.find('d', execution_date=[])", imports) == "([], [])"
    assert value_of(worker, "[t.task_id for t in c['dag_run'].get_task_instances(state=['failed'])]") == "['failed']"
    assert value_of(worker, "ti.get_ti_count('d', states=['success'])") == "1"
    worker.write_task("f = lambda ti: ti.set_state('queued')")
    assert "state to 'queued' is not supported" in worker.do().done["error"]


@pytest.mark.parametrize(
    ("arguments", "in_2", "in_3"),
    [
        ("'a'", "1", "1"),
        ("", "2", "None"),
        ("['b', 'absent', 'a']", "[2, 1]", "[2, None, 1]"),
        ("[]", "[]", "[]"),
        ("'absent', default=0", "0", "0"),
        ("'a', include_prior_dates=True", "1", "[0, 1]"),
        ("'a', run_id='earlier'", "0", "0"),
    ],
)
def test_xcom_pull_in_each_dialect(worker, arguments, in_2, in_3):
    for task_id, text, run_id in (("a", "0", "earlier"), ("a", "1", "run"), ("b", "2", "run")):
        worker.store.push(task_id, "return_value", text, run_id)
    assert [value_of(worker, f"ti.xcom_pull({arguments})", dialect=dialect) for dialect in (2, 3)] == [in_2, in_3]


def test_xcom_get_one_without_a_key_takes_any(worker):
    worker.store.push("a", "rows", "7")
    imports = "from airflow.models import XCom"
    assert value_of(worker, "XCom.get_one(dag_id='d', task_id='a', run_id='run')", imports) == "7"


def test_an_instances_priority_counts_the_tasks_below(worker):
    worker.write("""
        with DAG("d"):
            first = PythonOperator(task_id="t", python_callable=lambda ti: ti.priority_weight)
            first >> BaseOperator(task_id="u", priority_weight=5)
    """)
    assert worker.do(dialect=2).result == 6


TYPES = """
import dataclasses, datetime as dt, decimal, zoneinfo, pendulum
@dataclasses.dataclass
class Point:
    x: tuple
"""


@pytest.mark.parametrize(
    "value",
    [
        "{'b': (1, {2}, frozenset([3])), 'a': [2**70, 0.1, float('inf'), '風\\udcff']}",
        "[decimal.Decimal('12.5'), decimal.Decimal('1234567890.1234567890123456789')]",
        "[dt.date(2020, 2, 29), dt.timedelta(days=1), dt.datetime(2020, 2, 29, 1, 2, 3, 4)]",
        "dt.datetime(2023, 10, 29, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo('Europe/Berlin'))",
        "[pendulum.datetime(2020, 1, 1, tz='Asia/Tokyo'), pendulum.date(2020, 1, 1)]",
        "Point((1, 2))",
    ],
)
def test_an_xcom_comes_back_as_it_was(worker, value):
    worker.store.settings["core", "allowed_deserialization_classes"] = "*.Point"
    both = f"(ti.xcom_push('k', {value}), ascii(ti.xcom_pull('t', key='k')) == ascii({value}))[1]"
    assert value_of(worker, both, TYPES) == "True"


def test_xcoms_are_stored_in_airflows_form_and_unlisted_classes_are_not_read(worker):
    worker.write_task(f"{TYPES}\nf = lambda: (1,)")
    assert worker.do().result == {"__classname__": "builtins.tuple", "__version__": 1, "__data__": [1]}
    worker.write_task(f"{TYPES}\nf = lambda ti: [ti.xcom_push('k', Point(())), ti.xcom_pull('t', key='k')]")
    assert "allowed_deserialization_classes" in worker.do().done["error"]


def test_a_lineage_entity_is_an_xcom_with_no_setting(worker):
    imports = """
from airflow.lineage.entities import Table, Tag
table = Table(database="d", cluster="c", name="n", tags=[Tag(tag_name="pii")])
"""
    assert value_of(worker, "(ti.xcom_push('k', table), ti.xcom_pull('t', key='k') == table)[1]", imports) == "True"


ASSETS = """
from airflow.sdk import Asset, AssetAlias, Param
from airflow.datasets import Dataset
from airflow.timetables.simple import OnceTimetable
"""


def test_an_asset_is_stored_as_airflow_stores_it(worker):
    worker.write_task(f"{ASSETS}\nf = lambda: Asset('n', 's3://b/k', extra={{'a': 1}})")
    data = {"name": "n", "uri": "s3://b/k", "group": "asset", "extra": {"a": 1}, "watchers": []}
    stored = {"__classname__": "airflow.sdk.definitions.asset.Asset", "__version__": 1, "__data__": data}
    assert worker.do().result == stored


def test_assets_and_params_come_back_with_no_setting(worker):
    values = "[Asset('n', 's3://b/k', extra={'a': 1}), Dataset('s3://b/k/'), AssetAlias('a'), Asset.ref(name='n')"
    worker.write_task(
        f"""{ASSETS}
def f(ti, task):
    values = {values}, task.params]
    ti.xcom_push('k', [Param(1, minimum=0), values])
    param, back = ti.xcom_pull('t', key='k')
    return [param.schema, repr(back) == repr(values)]
""",
        "params={'p': 1}",
    )
    assert worker.do().result == [{"minimum": 0}, True]
    assert "etesian" not in worker.store.xcoms[0]["text"]


def test_airflow_2s_stored_dataset_is_read(worker):
    stored = {"__classname__": "airflow.datasets.Dataset", "__version__": 1, "__data__": {"uri": "x", "extra": None}}
    worker.store.push("a", "return_value", json.dumps(stored))
    assert value_of(worker, "ti.xcom_pull('a') == Dataset('x')", ASSETS) == "True"


def test_no_internal_class_is_named_in_an_xcom(worker):
    worker.write_task(f"{ASSETS}\nf = lambda: OnceTimetable()")
    assert "cannot serialize object of type OnceTimetable" in worker.do().done["error"]


def test_multiple_outputs(worker):
    worker.write_task("f = lambda: {'a': 1}", "multiple_outputs=True")
    assert worker.do().done["xcoms"] == [["a", "1"], ["return_value", '{"a": 1}']]
    worker.write_task("f = lambda: [1]", "multiple_outputs=True")
    assert "must return a dict" in worker.do().done["error"]


def test_an_xcom_past_the_limit_fails_naming_it(worker):
    worker.write_task("f = lambda: 'x' * (2**26 + 1)", "show_return_value_in_logs=False")
    assert "the size limit is 64 MiB" in worker.do().done["error"]


def test_variables_and_connections_that_the_process_itself_sets_are_read_and_masked(worker):
    imports = """
import os
from airflow.sdk import Connection, Variable
os.environ.update(AIRFLOW_VAR_API_KEY="k3y", AIRFLOW_CONN_DB="postgresql://me:p%40ss@host:1/db?a=b")
"""
    found = value_of(worker, "Variable.get('api_key'), Connection.get('db').get_uri()", imports)
    assert found == "('k3y', 'postgres://me:p%40ss@host:1/db?a=b')"
    assert all(told in worker.store.masked for told in [("api_key", "k3y"), (None, "p@ss"), (None, "p%40ss")])


def test_a_missing_variable_is_both_dialects_error(worker):
    worker.write_task("""
        from airflow.sdk import Variable
        from airflow.sdk.exceptions import AirflowRuntimeError
        def f():
            try:
                Variable.get("absent")
            except KeyError as error:
                return isinstance(error, AirflowRuntimeError) and "'absent'" in str(error)
    """)
    assert worker.do().result is True


def test_nested_fields_files_includes_and_literals(worker):
    worker.write("{% set n = 1 %}{% for i in [2] %}{% include 'part.sql' %}{% endfor %}", "query.sql")
    worker.write("{{ ds }} {{ n + i }} {{ team }}", "library/part.sql")
    worker.write_task(
        """
        import os, pathlib
        from airflow.sdk import literal
        class Source:
            template_fields = ["path"]
            path = "{{ ds_nodash }}"
        f = lambda source, path, *texts: [source.path, str(path), *texts]
        """,
        "op_args=[Source(), pathlib.Path('{{ x }}'), ('query.sql',), literal('{{ a }}.sql')], templates_exts=['.sql']",
        "template_searchpath=os.path.dirname(__file__) + '/library', user_defined_macros={'team': 'us'}",
    )
    path, untouched, query, kept = worker.do(parent=worker.warm()).result
    assert (path, untouched, query["__data__"], kept) == ("20240305", "{{ x }}", ["2024-03-05 3 us"], "{{ a }}.sql")


def test_a_missing_template_file_says_where_it_was_sought(worker):
    worker.write_task("f = print", "op_args=['bash run.sh'], templates_exts=['.sh']")
    error = worker.do().done["error"]
    assert str(worker.dags) in error
    assert "add a space" in error


def test_jinja_options_and_native_rendering(worker):
    options = "jinja_environment_kwargs={'variable_start_string': '[[', 'variable_end_string': ']]'}"
    worker.write_task("f = lambda *texts: list(texts)", "op_args=['[[ ds ]]', '{{ ds }}']", options)
    assert worker.do().result == ["2024-03-05", "{{ ds }}"]
    worker.write_task(
        "f = lambda *all: list(all)", "op_args=['{{ dag_run.conf }}', '12']", "render_template_as_native_obj=True"
    )
    assert worker.do(run={"conf": json.dumps({"a": [1]})}).result == [{"a": [1]}, 12]


def test_a_plugins_macros(worker):
    plugin = """
        from airflow.plugins_manager import AirflowPlugin
        def shout(text):
            return text.upper()
        class Tools(AirflowPlugin):
            name = "tools"
            macros = [shout]
    """
    worker.write(plugin, "../plugins/tools.py")
    worker.write_task("f = lambda text: text", "op_args=['{{ macros.tools.shout(ti.task_id) }}']")
    assert worker.do().result == "T"
