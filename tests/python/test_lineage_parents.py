"""TriggerDagRunOperator's note to OpenLineage, with a stand-in for the provider's macros."""

import sys
from types import SimpleNamespace

import pytest

from etesian.authoring.dag import DAG
from etesian.config import plugins
from etesian.exceptions import DagRunTriggerException
from etesian.operators.trigger_dagrun import TriggerDagRunOperator

MACROS = SimpleNamespace(
    lineage_run_id=lambda ti: "7",
    lineage_job_name=lambda ti: f"job.{ti.task_id}",
    lineage_job_namespace=lambda: "shop",
    lineage_root_run_id=lambda ti: "1",
    lineage_root_job_name=lambda ti: "job",
    lineage_root_job_namespace=lambda ti: "shop",
)
PARENT = {
    "parentRunId": "7",
    "parentJobName": "job.go",
    "parentJobNamespace": "shop",
    "rootParentRunId": "1",
    "rootParentJobName": "job",
    "rootParentJobNamespace": "shop",
}


@pytest.mark.parametrize(
    ("is_on", "arguments", "sent"),
    [
        (True, {}, {"openlineage": PARENT}),
        (True, {"conf": {"a": 1, "openlineage": {"b": 2}}}, {"a": 1, "openlineage": PARENT | {"b": 2}}),
        (True, {"conf": {"openlineage": {"parentRunId": "own"}}}, {"openlineage": {"parentRunId": "own"}}),
        (True, {"conf": {"openlineage": "text"}}, {"openlineage": "text"}),
        (True, {"conf": {"a": 1}, "openlineage_inject_parent_info": False}, {"a": 1}),
        (False, {"conf": {"a": 1}}, {"a": 1}),
    ],
)
def test_the_conf_of_a_triggered_run_names_its_parent(monkeypatch, is_on, arguments, sent):
    monkeypatch.setitem(sys.modules, "airflow.providers.openlineage.plugins.macros", MACROS)
    monkeypatch.setattr(plugins, "reads_lineage", lambda: is_on)
    with DAG("job", schedule=None) as dag:
        task = TriggerDagRunOperator(task_id="go", trigger_dag_id="child", **arguments)
    dag.dialect = 3
    with pytest.raises(DagRunTriggerException) as order:
        task.execute({"ti": SimpleNamespace(task_id="go", dialect=3)})
    assert order.value.conf == sent
