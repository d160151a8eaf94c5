"""One of each kind of task that OpenLineage reports in its own way. Airflow 2 and 3 both run this file."""

import os
from datetime import datetime, timedelta, timezone

from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowSkipException
from airflow.io.path import ObjectStoragePath
from airflow.models import BaseOperator
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.common.compat.assets import Asset, AssetAlias
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.date_time import DateTimeSensor
from airflow.sensors.python import PythonSensor
from airflow.triggers.temporal import TimeDeltaTrigger
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup

try:
    from airflow.providers.common.compat.lineage.entities import File, Table
except ImportError:
    from airflow.lineage.entities import File, Table

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
REPORT = Asset("s3://lake/report.csv")


class Export(BaseOperator):
    """It knows its output only once it has run."""

    def execute(self, context):
        self.written = f"export/{context['ds']}"

    def get_openlineage_facets_on_complete(self, task_instance):
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset

        return OperatorLineage(outputs=[Dataset(namespace="s3://lake", name=self.written)])


class Defers(BaseOperator):
    """Airflow's scheduler fails a task that is queued again before it has seen the last process end, so this waits."""

    def execute(self, context):
        self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=45)), method_name="finish")

    def finish(self, context, event):
        pass


def is_second_poke():
    mark = os.path.join(os.environ["OUT"], "poked")
    was_there = os.path.exists(mark)
    open(mark, "w").close()
    return was_there


with DAG(
    "sales",
    schedule="@daily",
    start_date=DAY,
    end_date=DAY,
    catchup=True,
    description="The day's sales",
    tags=["billing"],
    default_args={"owner": "finance"},
):

    @task
    def hooks():
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook

        s3 = S3Hook()
        s3.create_bucket("lake")
        s3.load_string("1", "raw.csv", "lake")
        s3.copy_object("raw.csv", "clean.csv", "lake", "lake")

    @task
    def paths():
        source = ObjectStoragePath(f"file://{os.environ['OUT']}/first.txt")
        source.write_text("1")
        source.copy(ObjectStoragePath(f"file://{os.environ['OUT']}/second.txt"))

    @task
    def skips():
        raise AirflowSkipException("nothing to do")

    @task(outlets=[AssetAlias("latest")])
    def aliased(outlet_events):
        outlet_events[AssetAlias("latest")].add(Asset("s3://lake/latest.csv"), extra={"rows": 3})

    @task
    def double(number):
        return 2 * number

    bash = BashOperator(
        task_id="bash",
        bash_command="echo {{ ds }} {{ var.value.api_key }} "
        "{{ macros.OpenLineageProviderPlugin.lineage_parent_id(task_instance) }}",
        doc_md="Writes the **report**",
        inlets=[Table(database="shop", cluster="main", name="orders")],
        outlets=[REPORT, File("s3://lake/copy.csv")],
    )
    start = EmptyOperator(task_id="start")
    start >> Label("first") >> bash
    with TaskGroup("numbers", tooltip="Sums"):
        double.expand(number=[1, 2])
    aliased()
    hooks()
    paths()
    skips()
    BashOperator(task_id="plain_bash", bash_command="echo {{ ds }}")
    BashOperator(task_id="fails", bash_command="exit 3", retries=1, retry_delay=timedelta(0))
    SQLExecuteQueryOperator(task_id="sql", conn_id="db", sql="insert into totals select sum(amount) from orders")
    EmptyOperator(task_id="marks", outlets=[Asset("s3://lake/done")])
    LatestOnlyOperator(task_id="disabled")
    DateTimeSensor(task_id="waits", target_time=DAY)
    Export(task_id="export")
    Defers(task_id="defers")
    PythonSensor(task_id="senses", python_callable=is_second_poke, mode="reschedule", poke_interval=45)
    TriggerDagRunOperator(task_id="triggers", trigger_dag_id="child", trigger_run_id="first", logical_date=DAY)

with DAG("child", schedule=None):
    BashOperator(task_id="bash", bash_command="true")

with DAG("consumer", schedule=[REPORT], start_date=DAY, catchup=False):
    BashOperator(task_id="bash", bash_command="true")
