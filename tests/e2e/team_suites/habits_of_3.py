"""What suites written for Airflow 3.3 do, and what their tasks read. The file is also in the dags folder."""

import enum
import json
import uuid
from datetime import datetime, timedelta, timezone

from airflow.api_fastapi.execution_api.datamodels import taskinstance as records
from airflow.dag_processing.dagbag import BundleDagBag, DagBag
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, conf, task
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
SEEN = {}

with DAG("reads_3", schedule=None, tags=["b", "a"], default_args={"owner": "ann"}) as dag:

    @task
    def first(dag_run):
        if dag_run.conf.get("fail"):
            raise ValueError("as asked")

    @task(trigger_rule="all_done")
    def look(ti, dag_run):
        previous = ti.get_previous_ti(state="success")
        SEEN.update(
            ids=(type(ti.id), type(ti.dag_version_id)),
            flags=(ti.is_mapped, dag_run.team_name),
            dag=ti.get_dag("reads_3"),
            crumbs=[
                {**each, "duration": each["duration"] >= 0} for each in ti.get_task_breadcrumbs("reads_3", ti.run_id)
            ],
            previous=previous and previous.logical_date,
            run=json.loads(dag_run.model_dump_json(include={"logical_date", "run_after", "conf", "state"})),
            catchup=conf.getboolean("scheduler", "catchup_by_default"),
        )

    first() >> look()


def test_what_a_task_reads():
    dag.test(DAY - timedelta(hours=1), DAY, {"fail": False})
    assert SEEN["ids"] == (uuid.UUID, uuid.UUID)
    assert (SEEN["flags"], SEEN["previous"], SEEN["catchup"]) == ((False, None), None, False)
    assert (SEEN["dag"].owners, sorted(SEEN["dag"].tags), SEEN["dag"].next_dagrun) == ("ann", ["a", "b"], None)
    crumb = {"task_id": "first", "map_index": -1, "state": "success", "operator": "_PythonDecoratedOperator"}
    assert SEEN["crumbs"] == [{**crumb, "duration": True}]
    dates = {"logical_date": "2024-03-05T00:00:00Z", "run_after": "2024-03-04T23:00:00Z"}
    assert SEEN["run"] == {**dates, "conf": {"fail": False}, "state": "running"}


def test_the_previous_instance_is_chosen_by_its_own_state():
    dag.test(logical_date=DAY + timedelta(days=1), run_conf={"fail": True})
    dag.test(logical_date=DAY + timedelta(days=2))
    assert SEEN["previous"] == DAY + timedelta(days=1)


def test_getters(monkeypatch):
    colour = enum.Enum("colour", "RED BLUE")
    for key, text in {"ONE": "RED", "SOME": "BLUE, GREEN", "NONE": "", "WHOLE": "3.0"}.items():
        monkeypatch.setenv(f"AIRFLOW__TEAM__{key}", text)
    assert (conf.getenum("team", "one", colour), conf.getenumlist("team", "some", colour)) == (
        colour.RED,
        [colour.BLUE],
    )
    assert conf.getenum("team", "whole", colour, fallback="BLUE") == colour.BLUE
    assert (conf.getlist("team", "none"), conf.getint("team", "whole")) == ([], 3)
    assert (conf.is_sensitive_option("core", "fernet_key"), conf.is_sensitive_option("team", "one")) == (True, False)


def test_a_bundle_is_on_the_path_of_its_files(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "names_of_team.py").write_text("NAME = 'bundled'")
    (tmp_path / "dags/a.py").write_text(
        "from airflow.sdk import DAG\nimport names_of_team\nd = DAG(names_of_team.NAME)"
    )
    assert DagBag(tmp_path / "dags").dag_ids == []
    assert BundleDagBag(tmp_path / "dags", bundle_path=tmp_path, bundle_name="team").dag_ids == ["bundled"]


def test_an_instance_made_from_records():
    with DAG("constructed", schedule="@daily") as other:
        bash = BashOperator(task_id="t", bash_command="echo {{ ds }} {{ run_id }} {{ ti.try_number }}")
    dates = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end", "run_after", "start_date"), DAY)
    run = records.DagRun(
        dag_id="constructed",
        run_id="r",
        run_type="manual",
        state="running",
        end_date=None,
        consumed_asset_events=[],
        partition_key=None,
        **dates,
    )
    ti = RuntimeTaskInstance.model_construct(
        task=bash,
        task_id="t",
        dag_id="constructed",
        run_id="r",
        try_number=2,
        id=uuid.uuid4(),
        _ti_context_from_server=records.TIRunContext(dag_run=run, max_tries=0),
    )
    assert ti.render_templates().bash_command == "echo 2024-03-05 r 2"
    assert (vars(other)["schedule"], "bash_command" in bash._BaseOperator__init_kwargs) == ("@daily", True)
    assert "retries" not in bash._BaseOperator__init_kwargs
