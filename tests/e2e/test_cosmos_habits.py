"""What Cosmos relies on, with a few lines in its place. tests/integrations runs Cosmos itself."""

import pytest
from api_kit import Api
from service_kit import start, write_dag

COSMOS = """
    from airflow import __version__
    from airflow.sdk import BaseOperator
    from airflow.sdk.definitions.asset import Asset
    from airflow.version import version

    class Run(BaseOperator):
        template_fields = ["compiled_sql"]
        compiled_sql = ""

        def execute(self, context):
            self.compiled_sql = f"{__version__} {version} {Asset.__name__}"
            self.overwrite_rtif_after_execution = True
            raise RuntimeError("the model has a fault")
"""
TASKS = """
import airflow, cosmos

assert airflow.__version__ == "3.3.2"
cosmos.Run(task_id="run")
"""


@pytest.mark.parametrize("dialect, seen", [(2, "2.11.2 2.11.2 Dataset"), (3, "3.3.2 3.3.2 Asset")])
def test_cosmos_alone_sees_the_airflow_of_the_dialect_and_stores_its_fields_again(home, dialect, seen):
    home.write("../site/cosmos.py", COSMOS)
    home.write("../site/astronomer_cosmos-1.0.dist-info/METADATA", "Name: astronomer-cosmos\nVersion: 1.0\n")
    home.write("../site/astronomer_cosmos-1.0.dist-info/entry_points.txt", "[airflow.plugins]\ncosmos = cosmos:Run\n")
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]", TASKS)
    home.env |= {"PYTHONPATH": str(home.path / "site"), "AIRFLOW__ETESIAN__DIALECT": str(dialect)}
    start(home, "job")
    [run] = home.finished_runs("job")
    task = Api(home).get(f"dags/job/dagRuns/{run['run_id']}/taskInstances/run")
    assert (task["state"], task["rendered_fields"]) == ("failed", {"compiled_sql": seen})
