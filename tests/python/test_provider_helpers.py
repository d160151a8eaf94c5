"""What providers call on in Airflow's core: `redact`, Kerberos tickets, YAML and hooks."""

import asyncio
import importlib
import io
import json
import logging
import re
import sys
import types
from datetime import UTC, datetime
from pathlib import Path

import pytest

import etesian

etesian.activate()


@pytest.fixture
def masker(folder, monkeypatch):
    from etesian.client import masking
    from etesian.runtime import redaction

    monkeypatch.setattr(masking, "_met", {})
    monkeypatch.setattr(masking, "_redactors", [])
    redaction.shared_masker.cache_clear()
    yield importlib.import_module("airflow.utils.log.secrets_masker")
    redaction.shared_masker.cache_clear()


def test_redact_knows_the_secrets_met_before_and_after_its_first_use(masker, monkeypatch):
    from airflow.sdk import Connection, Variable

    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://me:hunter2@host/?token=tok-12345&region=north")
    Connection.get("db")
    assert masker.redact("hunter2 tok-12345 north") == "*** *** north"
    Variable.set("api_key", "key-12345")
    Variable.set("setup", '{"password": "inner-secret", "city": "Paris"}')
    Variable.get("api_key"), Variable.get("setup")
    masker.mask_secret("hunter2-and-more")
    masker.mask_secret(["abc", "airflow"])
    said = "key-12345 inner-secret Paris hunter2-and-more abc airflow"
    assert masker.redact(said, replacement=r"\1") == r"\1 \1 Paris \1 abc airflow"


def test_redact_hides_what_is_under_a_sensitive_name(masker, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES", "Pin")
    value = {"X-Api-Key": "a", "pin": ["b", 1], "plain": ({"token": {"x": "c"}}, "d")}
    assert masker.redact(value) == {"X-Api-Key": "***", "pin": ["***", 1], "plain": ({"token": {"x": "***"}}, "d")}


def test_the_masker_filters_a_handler_of_the_users(masker):
    masker.mask_secret("hunter2")
    handler = logging.StreamHandler(io.StringIO())
    handler.addFilter(masker._secrets_masker())
    error = ValueError("hunter2")
    handler.handle(logging.LogRecord("x", 40, "x.py", 1, "with %s", ("hunter2",), (ValueError, error, None)))
    assert handler.stream.getvalue() == "with ***\nValueError: ***\n"


def test_the_engine_has_the_same_sensitive_words(masker):
    source = (Path(__file__).parents[2] / "src/config/secrets.cpp").read_text()
    listed = re.search(r"sensitive_words_ = \{(.*?)\}", source, re.DOTALL)[1]
    assert set(re.findall(r"\w+", listed)) == masker.DEFAULT_SENSITIVE_FIELDS


def test_a_ticket_comes_from_kinit(folder, monkeypatch):
    from airflow.security.kerberos import renew_from_kt

    kinit = folder.write("kinit", f'#!/bin/sh\necho "$@" > {folder.home}/cache\nexit $STATUS\n')
    kinit.chmod(0o755)
    monkeypatch.setenv("AIRFLOW__KERBEROS__KINIT_PATH", str(kinit))
    monkeypatch.setenv("AIRFLOW__KERBEROS__CCACHE", f"{folder.home}/cache")
    monkeypatch.setenv("AIRFLOW__KERBEROS__PRINCIPAL", "etl")
    monkeypatch.setenv("AIRFLOW__KERBEROS__FORWARDABLE", "False")
    monkeypatch.setenv("AIRFLOW__KERBEROS__INCLUDE_IP", "True")
    monkeypatch.setenv("AIRFLOW__KERBEROS__REINIT_FREQUENCY", "60")
    monkeypatch.setenv("STATUS", "0")
    assert renew_from_kt(None, "my.keytab") == 0
    assert (folder.home / "cache").read_text() == f"-F -a -r 60m -k -t my.keytab -c {folder.home}/cache etl\n"
    monkeypatch.setenv("STATUS", "3")
    assert renew_from_kt("me", "my.keytab", exit_on_fail=False) == 3
    with pytest.raises(SystemExit, match="3"):
        renew_from_kt("me", "my.keytab")


def test_yaml_is_written_without_python_classes():
    from airflow.utils import yaml

    assert list(yaml.safe_load_all(yaml.dump({"a": (1, 2)}))) == [{"a": [1, 2]}]


def test_a_hook_can_be_awaited(folder, monkeypatch):
    from airflow.sdk import BaseHook

    monkeypatch.setenv("AIRFLOW_CONN_FILES", "fs://?path=/srv")
    assert asyncio.run(BaseHook.aget_hook("files")).get_path() == "/srv"


def test_a_provider_can_read_a_setting_while_it_is_imported(folder, monkeypatch):
    """Cosmos does, and its entry point needs the whole of its package."""
    from etesian.config import providers
    from etesian.config.configuration import conf

    folder.write("eager/__init__.py", "from airflow.configuration import conf\nSEEN = conf.get('eager', 'a', 'none')")
    folder.write(
        "eager/info.py",
        """
        from eager import SEEN
        def get():
            return {"package-name": "eager", "config": {"eager": {"options": {"a": {"default": "declared"}}}}}
        """,
    )
    folder.write("eager-1.dist-info/METADATA", "Name: eager\nVersion: 1\n")
    folder.write("eager-1.dist-info/entry_points.txt", "[apache_airflow_provider]\nprovider_info = eager.info:get\n")
    monkeypatch.syspath_prepend(folder.path)
    monkeypatch.setattr(providers, "_described", {})
    providers._entry_points.cache_clear()
    try:
        assert importlib.import_module("eager").SEEN == "none"
        assert conf.get("eager", "a") == "declared"
    finally:
        providers._entry_points.cache_clear()


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("airflow.executors.base_executor.BaseExecutor", "Celery workers"),
        ("airflow.utils.log.file_task_handler.FileTaskHandler", "base_log_folder"),
        ("airflow.dag_processing.bundles.base.BaseDagBundle", "dags folder"),
        ("airflow.api_fastapi.auth.managers.base_auth_manager.BaseAuthManager", "own users"),
    ],
)
def test_a_part_of_airflows_machinery_can_be_extended_but_not_made(path, reason):
    from airflow.utils.module_loading import import_string

    class Theirs(import_string(path)):
        def __init__(self):
            pytest.fail("it would start work that nothing uses")

    with pytest.raises(Exception, match=f"Theirs is not supported: .*{reason}"):
        Theirs()


def test_a_pickler_is_imported_only_when_it_is_used(monkeypatch):
    from airflow.operators.python import _SERIALIZERS

    monkeypatch.setitem(sys.modules, "dill", None)
    assert "dill" in _SERIALIZERS
    assert "json" not in _SERIALIZERS
    assert _SERIALIZERS["pickle"].loads(_SERIALIZERS["pickle"].dumps(3)) == 3
    with pytest.raises(ImportError):
        _SERIALIZERS["dill"]


def test_an_operator_may_skip_its_base_only_outside_a_dag():
    from airflow.sdk import DAG, BaseOperator

    class Bare(BaseOperator):
        def __init__(self, **kwargs):
            self.given = kwargs["task_id"]

    assert Bare(task_id="a").given == "a"
    with DAG("d"), pytest.raises(TypeError, match="has to call super"):
        Bare(task_id="a")


def test_a_providers_old_path_warns(monkeypatch):
    from airflow.utils.deprecation_tools import DeprecatedImportWarning, add_deprecated_classes

    monkeypatch.setitem(sys.modules, "gone.paths", types.ModuleType("gone.paths"))
    add_deprecated_classes({"paths": {"Old": "pathlib.Path"}}, "gone")
    with pytest.warns(DeprecatedImportWarning, match=r"gone\.paths\.Old has moved to pathlib\.Path"):
        assert sys.modules["gone.paths"].Old is Path


def test_an_operator_can_prepare_a_field_before_it_is_rendered(folder):
    from airflow.sdk import BaseOperator

    class Prepares(BaseOperator):
        template_fields = ("env",)
        env = None

        def _do_render_template_fields(self, *arguments):
            self.env = list(self.env.items())
            super()._do_render_template_fields(*arguments)

    task = Prepares(task_id="a")
    task.env = {"{{ name }}": "{{ value }}"}
    task.render_template_fields({"name": "A", "value": "b"})
    assert task.env == [("A", "b")]


def test_serde_gives_json_and_takes_it_back(folder):
    from airflow.sdk.serde import deserialize, serialize

    stored = json.loads(json.dumps(serialize({"pair": (1, 2)})))
    assert deserialize(stored) == {"pair": (1, 2)}
    with pytest.raises(TypeError, match="cannot serialize"):
        serialize({"wait": object()})


def test_xcoms_are_selected_for_a_session(folder):
    from airflow.models.xcom import XComModel
    from airflow.sdk import DAG, BaseOperator
    from airflow.utils.session import create_session

    from etesian.runtime.scratch import scratch

    with DAG("d") as dag:
        BaseOperator(task_id="a"), BaseOperator(task_id="b")
    for day in (1, 2, 3):
        run = dag.create_dagrun(run_id=f"r{day}", logical_date=datetime(2024, 1, day, tzinfo=UTC), state="running")
        for ti in run.get_task_instances():
            ti.xcom_push("k", f"{ti.task_id}{day}")

    def values(**filters):
        with create_session() as session:
            return [XComModel.deserialize_value(row) for row in session.scalars(XComModel.get_many(**filters))]

    try:
        assert sorted(values(run_id="r2", key="k", dag_ids=["d"])) == ["a2", "b2"]
        assert values(run_id="r2", task_ids="a", include_prior_dates=True) == ["a2", "a1"]
        assert values(run_id="r3", task_ids=["b"], include_prior_dates=True, limit=1) == ["b3"]
    finally:
        scratch.forget()
