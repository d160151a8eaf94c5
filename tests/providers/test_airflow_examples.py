"""Airflow's own example DAGs, from their installed packages, against what Airflow recorded for them."""

from pathlib import Path

import pytest
from airflow_examples.compare import compare
from conftest import ETESIAN

BUILD = Path(__file__).resolve().parents[2] / "build"
FOLDERS = {
    "airflow-3.3.2": "providers/lib/*/site-packages/airflow/example_dags",
    "standard-1.22.1": "providers/lib/*/site-packages/airflow/providers/standard/example_dags",
    "airflow-2.11.2": "airflow-2/airflow/example_dags",
}
# Every DAG is loaded. Running all of them takes minutes, which compare.py does on request.
RUN = (
    "example_(xcom.*|setup_teardown.*|short_circuit.*|skip_dag|dynamic_task_mapping.*|nested_branch_dag)|latest_only.*"
)


@pytest.mark.parametrize("release", FOLDERS)
def test_examples_have_airflows_graphs_and_states(release):
    [folder] = BUILD.glob(FOLDERS[release])
    assert list(compare(str(ETESIAN), folder, release, jobs=2, pattern=RUN)) == []
