"""The routes that the web UI's views read, and the UI's own files."""

import pytest
from api_kit import Api, send

DAGS = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, Asset

    with DAG("sales", schedule=None, tags=["money"], is_paused_upon_creation=False):
        last = EmptyOperator(task_id="TAIL", outlets=[Asset(name="orders", uri="s3://shop/orders")])
        BashOperator.partial(task_id="each").expand(bash_command=["true", "false", "true"]) >> last

    with DAG("report", schedule="@daily", tags=["money", "daily"], dag_display_name="Morning Mail"):
        ExternalTaskSensor(task_id="wait", external_dag_id="sales")
        TriggerDagRunOperator(task_id="typo", trigger_dag_id="archiv")
        TriggerDagRunOperator(task_id="any", trigger_dag_id="{{ params.next }}")

    archive = DAG("archive", schedule=Asset.ref(uri="s3://shop/orders"))
"""


@pytest.fixture
def api(home):
    home.write("shop.py", DAGS.replace("TAIL", "total"))
    for day in 1, 2, 3:
        home.run("dags", "trigger", "sales", "--run-id", f"day{day}", "--logical-date", f"2024-03-0{day}")
    home.start()
    home.finished_runs("sales", 3)
    return Api(home)


def test_the_views_of_a_folder(api):
    def listed(query):
        reply = api.get(f"etesian/overview?{query}")
        return [dag["dag_id"] for dag in reply["dags"]], reply["total_entries"]

    overview = api.get("etesian/overview")
    assert overview["counts"] == {"all": 3, "failed": 1, "running": 0, "paused": 2}
    assert overview["tags"] == ["daily", "money"]
    assert [run["run_id"] for run in overview["dags"][2]["runs"]] == ["day3", "day2", "day1"]
    assert [dag["schedule"] is not None for dag in overview["dags"]] == [False, True, False]
    assert listed("search=MAIL") == (["report"], 1)
    assert listed("tag=money&status=failed") == (["sales"], 1)
    assert listed("status=paused&limit=1&offset=1") == (["report"], 2)

    tasks = api.get("etesian/dags/sales/graph")["tasks"]
    assert [(task["task_id"], task["upstream"], task["is_mapped"]) for task in tasks] == [
        ("each", [], True),
        ("total", [0], False),
    ]
    timeline = api.get("etesian/dags/sales/dagRuns/day1/timeline")
    assert [one["state"] for one in timeline["instances"]] == ["success", "failed", "success", "upstream_failed"]

    assert {(edge["from"], edge["kind"], edge["to"]) for edge in api.get("etesian/dependencies")["edges"]} == {
        ("dag:sales", "sensor", "dag:report"),
        ("dag:report", "trigger", "missing_dag:archiv"),
        ("dag:sales", "asset", "asset:orders"),
        ("asset:orders", "asset", "dag:archive"),
    }


def test_the_grid_outlives_edits_of_the_file(home, api):
    def grid(query=""):
        reply = api.get(f"etesian/dags/sales/grid?{query}")
        return reply["task_ids"], {run["run_id"]: run["states"] for run in reply["runs"]}

    assert grid("limit=2") == (["each", "total"], {"day3": "jl", "day2": "jl"})
    assert grid("limit=2&run_id=day1") == (["each", "total"], {"day1": "jl"})

    home.write("shop.py", DAGS.replace("TAIL", "sum"))
    home.until(lambda: grid("limit=1") == (["each", "sum", "total"], {"day3": "j.l"}))

    home.write("shop.py", "import airflow  # a DAG file\n1 / 0\n")
    assert "division by zero" in home.until(lambda: api.get("etesian/dags/sales")["error"])
    assert [dag["is_stale"] for dag in api.get("etesian/overview")["dags"]] == [True] * 3
    (home.dags / "shop.py").unlink()
    home.until(lambda: api.get("etesian/overview")["dags"] == [])


def test_files_are_revalidated_and_come_only_from_the_program(home):
    home.start()
    script = send(home.url, "GET", "/static/app.js")
    assert (script.status, script.headers.get_content_type()) == (200, "text/javascript")
    cached = {"If-None-Match": script.headers["ETag"]}
    assert send(home.url, "GET", "/static/app.js", headers=cached).status == 304
    assert send(home.url, "GET", "/static/app.css", headers=cached).status == 200
    assert send(home.url, "GET", "/static/..%2Fstandalone_admin_password.txt").status == 404
