"""One dbt project, as a DbtDag and as a DbtTaskGroup, and a DAG that waits for its table."""

import os
from datetime import datetime, timezone
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.providers.common.compat.assets import Asset
from cosmos import DbtDag, DbtTaskGroup, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import InvocationMode

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
OUT = Path(os.environ["OUT"])
DBT = os.environ["DBT"]
# dbt has a virtualenv of its own. Cosmos 1.8 always lists a project in a subprocess, and has no such argument.
LISTING = {"invocation_mode": InvocationMode.SUBPROCESS} if hasattr(RenderConfig, "invocation_mode") else {}


def project(day, **selection):
    return {
        "project_config": ProjectConfig(OUT / "dbt"),
        "profile_config": ProfileConfig("shop", "dev", profiles_yml_filepath=OUT / "dbt/profiles.yml"),
        "execution_config": ExecutionConfig(dbt_executable_path=DBT, invocation_mode=InvocationMode.SUBPROCESS),
        "render_config": RenderConfig(dbt_executable_path=DBT, **LISTING, **selection),
        "operator_args": {"vars": {"day": day}},
    }


whole = DbtDag(dag_id="whole", schedule="@daily", start_date=DAY, end_date=DAY, catchup=True, **project("{{ ds }}"))

# The day before has another total, which the project's test refuses.
with DAG("grouped", schedule=None):
    DbtTaskGroup(group_id="shop", **project("2024-03-04", select=["totals"], emit_datasets=False))

with DAG("consumer", schedule=[Asset(os.environ["TABLE_URI"])], start_date=DAY, catchup=False):

    @task
    def report():
        (OUT / "consumed").write_text("yes")

    report()
