"""What OpenLineage reads from etesian's own objects. tests/integrations runs the provider itself."""

import pickle
from datetime import time

import pytest

from etesian.authoring.dag import DAG
from etesian.config import plugins, providers
from etesian.operators.bash import BashOperator
from etesian.runtime.redaction import SecretsMasker
from etesian.sensors.time import TimeSensor
from etesian.storage.path import ObjectStoragePath
from etesian.values import hook_lineage
from etesian.values.assets import Asset
from etesian.values.hook_lineage import HookLineageReader, get_hook_lineage_collector


def table(*, name, extra):
    return Asset(f"x-db://{name}", extra=extra)


@pytest.fixture
def collector(monkeypatch):
    class Reading(plugins.AirflowPlugin):
        hook_lineage_readers = [HookLineageReader]

    monkeypatch.setattr(plugins, "_found", [Reading])
    monkeypatch.setattr(hook_lineage, "_collector", hook_lineage.HookLineageCollector())
    return get_hook_lineage_collector()


def counts(found):
    return [(each.asset.uri, each.count) for each in found]


def test_nothing_is_kept_unless_a_plugin_reads_it():
    collector = get_hook_lineage_collector()
    collector.add_input_asset(None, uri="s3://lake/a")
    collector.add_output_dataset(context=None, scheme="s3", dataset_kwargs={"bucket": "lake", "key": "b"})
    collector.add_extra(None, "sql", "select 1")
    assert not collector.has_collected


def test_repeats_are_counted_for_each_hook_under_the_names_of_both_airflows(collector):
    first, second = object(), object()
    collector.add_input_asset(first, uri="s3://lake/a")
    collector.add_input_dataset(first, uri="s3://lake/a")
    collector.add_input_asset(second, uri="s3://lake/a")
    collector.add_output_dataset(first, uri="s3://lake/b", dataset_extra={"rows": 3})
    collector.add_extra(first, "sql", {1: "mixed", "keys": None})
    found = HookLineageReader().retrieve_hook_lineage()
    assert counts(found.inputs) == [("s3://lake/a", 2), ("s3://lake/a", 1)]
    assert [(each.dataset.extra, each.context) for each in found.outputs] == [({"rows": 3}, first)]
    assert [(each.key, each.count) for each in found.extra] == [("sql", 1)]


def test_a_provider_makes_the_asset_of_its_scheme(collector, monkeypatch):
    entry = {"schemes": ["x-db"], "factory": "tables.table"}
    monkeypatch.setattr(providers, "entries", lambda kind: [("old", entry)] if kind == "dataset-uris" else [])
    monkeypatch.setattr(hook_lineage, "import_string", {"tables.table": table}.get)
    for scheme, arguments in (("x-db", {"name": "orders"}), ("x-db", {"wrong": 1}), ("other", {"name": "orders"})):
        collector.add_output_asset(None, scheme=scheme, asset_kwargs=arguments)
    assert counts(collector.collected_assets.outputs) == [("x-db://orders", 1)]


def test_no_more_is_kept_than_the_limits_allow(collector, folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE__MAX_ASSETS_PER_COLLECTOR", "2")
    monkeypatch.setenv("AIRFLOW__LINEAGE__MAX_EXTRAS_PER_COLLECTOR", "3")
    for number in range(5):
        collector.add_input_asset(None, uri=f"s3://lake/{number}")
        collector.add_extra(None, "sql", f"select {number}")
    assert (len(collector.collected_assets.inputs), len(collector.collected_assets.extra)) == (2, 3)


def test_paths_tell_what_they_read_and_write(collector, tmp_path):
    first, second, third = (ObjectStoragePath(f"file://{tmp_path}/{name}") for name in "abc")
    first.write_text("1")
    first.copy(second)
    second.move(third)
    third.read_bytes()
    found = collector.collected_assets
    assert [each.context for each in found.inputs] == [first, second, third]
    assert [each.context for each in found.outputs] == [first, second, third]


def test_an_operator_names_the_module_that_has_it_in_airflow():
    class Own(BashOperator):
        pass

    with DAG("job", schedule=None) as dag:
        mapped = BashOperator.partial(task_id="mapped").expand(bash_command=["true"])
        sensor = TimeSensor(task_id="sensor", target_time=time(1))
        own = Own(task_id="own", bash_command="true")
    dag.dialect = 3
    assert mapped._task_module == "airflow.providers.standard.operators.bash"
    dag.dialect = 2
    assert [task._task_module for task in (mapped, sensor, own)] == [
        "airflow.operators.bash",
        "airflow.sensors.time_sensor",
        __name__,
    ]


def test_a_copy_of_the_masker_hides_the_secrets_that_are_met_later():
    masker, copy = SecretsMasker(), SecretsMasker()
    copy.patterns, copy.replacer = masker.patterns, masker.replacer
    masker.add_mask("open-sesame")
    assert pickle.loads(pickle.dumps(copy)).redact("echo open-sesame") == "echo ***"
