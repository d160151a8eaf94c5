"""DAGs whose runs fill the database. The stored homes hold their history, so this folder never changes."""

import os
from datetime import datetime, timedelta, timezone

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import DAG, Asset, AssetAlias, task
from airflow.sdk.definitions.deadline import AsyncCallback, DeadlineAlert, DeadlineReference
from stored_waits import AwaitRepair, page

LEDGER = Asset("ledger")


def alert(context):
    raise ConnectionError("nobody is listening")


with DAG(
    "billing",
    schedule="@daily",
    start_date=datetime(2024, 1, 1),
    end_date=datetime(2024, 1, 3),
    catchup=True,
    max_active_runs=1,
):

    @task
    def customers():
        return ["請求", {"z": 1e-7, "a": 2**70}]

    @task(pool="narrow")
    def bill(customer):
        print("billing", customer)
        return customer

    @task(retries=1, retry_delay=timedelta(0), on_failure_callback=alert, outlets=[LEDGER])
    def post(ds=None):
        if ds == "2024-01-02" and "MENDED" not in os.environ:
            raise ValueError("the ledger is locked")

    bill.expand(customer=customers()) >> post()

with DAG("report", schedule=[LEDGER, Asset("never updated")]):
    BashOperator(task_id="print", bash_command="true")

with DAG("release"):
    ship = BashOperator(task_id="ship", bash_command="echo {{ dag_run.conf.n }} {{ var.value.colour }} > $OUT/shipped")
    ApprovalOperator(task_id="approve", subject="Ship it?") >> ship

FAR_OFF = DeadlineReference.FIXED_DATETIME(datetime(2200, 1, 1, tzinfo=timezone.utc))

with DAG("overnight", deadline=DeadlineAlert(FAR_OFF, timedelta(0), AsyncCallback(page))):

    @task(outlets=[AssetAlias("parts")])
    def deliver(outlet_events=None):
        outlet_events[AssetAlias("parts")].add(Asset("bolts"), extra={"箱": 3})

    @task.sensor(mode="reschedule", poke_interval=1, timeout=timedelta(days=50_000).total_seconds())
    def poll():
        return "MENDED" in os.environ

    deliver() >> [poll(), AwaitRepair(task_id="defer")]

with DAG("assemble", schedule=[AssetAlias("parts")]):
    BashOperator(task_id="fit", bash_command="true")
