"""Lists, filters, ordering and single records, on one home whose runs have ended."""

import gzip
import json

import pytest
from api_kit import AIRFLOW_DESCRIPTION, Api, airflow_description, labels, send
from conftest import Home
from prometheus_client.parser import text_string_to_metric_families
from service_kit import daily, write_dag

SALES = """
    from airflow.sdk import TaskGroup, task

    @task
    def numbers():
        print("請求 <b>log</b>")
        return [1, 2, 3]

    @task
    def double(number):
        return number * 2

    @task
    def exact():
        return {"z": 2**70, "a": float("nan"), "text": "it's"}

    double.expand(number=numbers())
    with TaskGroup("checks"):
        step("flaky", then="[ {{ ti.try_number }} = 2 ]", retries=1, retry_delay=timedelta(0), queue="slow")
    exact() >> step("broken", then="false") >> step("never", task_display_name="Last step", doc_md="*why*")
"""
RUN = "dags/sales/dagRuns/r"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("reading"))
    write_dag(home, "sales", 'schedule=None, tags=["money", "daily"], dag_display_name="売上", params={"n": 5}', SALES)
    write_dag(
        home, "days", daily(3) + ', tags=["daily"], default_args={"owner": "ann"}, dagrun_timeout=timedelta(hours=1)'
    )
    write_dag(
        home, "later", 'schedule="@daily", start_date=pendulum.datetime(2200, 1, 1), is_paused_upon_creation=True'
    )
    write_dag(home, "fed", 'schedule=[Asset("s3://orders")]')
    home.write("broken.py", "# An airflow DAG\nraise ValueError('no such thing')")
    try:
        home.start()
        api = Api(home)
        api.wait_for_dags("sales", "days", "later", "fed")
        assert api.finished(api.trigger("sales", conf={"big": 10**30}, note="first")) == "failed"
        home.until(lambda: api.get("dags/days/dagRuns", state="success")["total_entries"] == 3)
        home.until(lambda: api.get("importErrors")["total_entries"])
        yield api
    finally:
        home.kill_all()


def test_dags_are_filtered_ordered_and_paged(api):
    for query, expected in [
        ({}, "days fed later sales"),
        ({"order_by": "-dag_id", "limit": 2, "offset": 1}, "later fed"),
        ({"order_by": "next_dagrun", "limit": 1}, "later"),
        ({"tags": ["money", "daily"]}, "days sales"),
        ({"tags": ["money", "daily"], "tags_match_mode": "all"}, "sales"),
        ({"owners": "ann"}, "days"),
        ({"dag_id_pattern": "A_E"}, "later sales"),
        ({"dag_id_pattern": "'; DROP TABLE dag; --"}, ""),
        ({"dag_display_name_pattern": "売"}, "sales"),
        ({"paused": "true"}, "later"),
        ({"last_dag_run_state": "failed"}, "sales"),
        ({"dag_run_state": "success", "dag_run_start_date_gte": "2020-01-01T00:00:00Z"}, "days"),
        ({"has_asset_schedule": "true", "asset_dependency": "orders"}, "fed"),
        ({"has_import_errors": "true"}, ""),
    ]:
        assert [dag["dag_id"] for dag in api.get("dags", **query)["dags"]] == expected.split(), query
    assert api.get("dags", limit=1)["total_entries"] == 4


def test_a_dag_its_tasks_and_its_source(api):
    assert api.get("dags/later")["next_dagrun_logical_date"] == "2200-01-01T00:00:00+00:00"
    assert api.get("dags/days/details")["dag_run_timeout"] == "PT3600S"
    assert api.get("dags/sales/details")["params"]["n"]["value"] == 5
    tasks = api.get("dags/sales/tasks", order_by="-task_id")["tasks"]
    assert [task["task_id"] for task in tasks if task["is_mapped"] or task["retries"]] == ["double", "checks.flaky"]
    assert api.get("dags/sales/tasks/broken")["downstream_task_ids"] == ["never"]
    assert api.get("dags/sales/tasks/never").items() >= {"task_display_name": "Last step", "doc_md": "*why*"}.items()
    assert api.get("dagSources/sales")["content"] == (api.home.dags / "sales.py").read_text()
    assert api.get("dags/~/dagVersions")["total_entries"] == 4
    assert api.get("dags/sales/dagVersions/1") == api.get(RUN)["dag_versions"][0]
    assert api.get("dagTags")["tags"] == ["daily", "money"]
    assert {"state": "success", "count": 3} in api.get("dagStats", dag_ids="days")["dags"][0]["stats"]
    [error] = api.get("importErrors")["import_errors"]
    assert (error["filename"], "broken.py:2" in error["stack_trace"]) == ("broken.py", True)
    assert api.get(f"importErrors/{error['import_error_id']}")["filename"] == "broken.py"


def test_runs(api):
    def days(reply):
        return [run["logical_date"][8:10] for run in reply["dag_runs"]]

    assert days(api.get("dags/days/dagRuns")) == ["01", "02", "03"]
    assert days(api.get("dags/~/dagRuns", order_by="-logical_date", logical_date_gt="2024-01-01T09:00+09:00")) == [
        "03",
        "02",
    ]
    assert days(api.post("dags/~/dagRuns/list", {"states": ["success"], "page_offset": 1, "page_limit": 1})) == ["02"]
    [run] = api.get("dags/~/dagRuns", run_type="manual", triggering_user_name_pattern="adm", dag_version=1)["dag_runs"]
    assert (run["conf"], run["note"], run["triggered_by"]) == ({"big": 10**30}, "first", "rest_api")


def test_task_instances_and_their_tries(api):
    for query, expected in [
        ({"state": ["failed", "upstream_failed"]}, "broken never"),
        ({"order_by": "-map_index", "limit": 2}, "double[2] double[1]"),
        ({"task_display_name_pattern": "last%p"}, "never"),
        ({"task_group_id": "checks"}, "checks.flaky"),
        ({"queue": "slow", "try_number": 2, "duration_gt": 0, "run_after_lt": "2200-01-01"}, "checks.flaky"),
        ({"operator": "BashOperator", "pool": "default_pool", "version_number": 1}, "broken checks.flaky never"),
    ]:
        assert labels(api.get(f"{RUN}/taskInstances", **query)) == expected.split(), query
    assert api.get("dags/~/dagRuns/~/taskInstances")["total_entries"] == 11
    assert api.get("dags/~/dagRuns/~/taskInstances", state="success")["total_entries"] == 9
    assert labels(api.post("dags/~/dagRuns/~/taskInstances/list", {"state": ["failed", None]})) == ["broken"]
    assert labels(api.get(f"{RUN}/taskInstances/double/listMapped", offset=1)) == ["double[1]", "double[2]"]
    assert api.get(f"{RUN}/taskInstances/double/2")["rendered_map_index"] == "2"
    assert "mapped" in api.get(f"{RUN}/taskInstances/double", status=404)["detail"]
    tries = api.get(f"{RUN}/taskInstances/checks.flaky/tries")["task_instances"]
    assert [(one["try_number"], one["state"]) for one in tries] == [(1, "failed"), (2, "success")]
    assert api.get(f"{RUN}/taskInstances/checks.flaky/tries/1") == tries[0]
    assert api.get(f"{RUN}/taskInstances/double/1/tries/1")["state"] == "success"


def test_a_list_across_runs_agrees_with_the_runs_own_lists(api):
    runs = [f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}" for run in api.get("dags/~/dagRuns")["dag_runs"]]
    every = [row for run in runs for row in api.get(f"{run}/taskInstances")["task_instances"]]
    middle = sorted(row["end_date"] for row in every if row["end_date"])[5]
    for query, wanted in [
        ({}, every),
        ({"state": "success"}, [row for row in every if row["state"] == "success"]),
        ({"state": "skipped"}, []),
        ({"end_date_gte": middle}, [row for row in every if (row["end_date"] or "") >= middle]),
        ({"logical_date_lt": "2025-01-01"}, [row for row in every if row["dag_id"] == "days"]),
    ]:
        for order in ("end_date", "run_after", "operator"):
            reply = api.get("dags/~/dagRuns/~/taskInstances", order_by=f"-{order}", limit=3, offset=1, **query)
            assert reply["total_entries"] == len(wanted), (query, order)
            expected = sorted((row[order] for row in wanted), reverse=True)[1:4]
            assert [row[order] for row in reply["task_instances"]] == expected, (query, order)


def test_favourites_are_each_users_own(api):
    api.post("etesian/users", {"username": "ann", "password": "pw", "role": "Viewer"})
    ann = Api(api.home, "ann", "pw")
    for _ in range(2):
        ann.post("dags/days/favorite", status=204)
    assert [dag["dag_id"] for dag in ann.get("dags", is_favorite=True)["dags"]] == ["days"]
    assert ann.get("dags", is_favorite=False)["total_entries"] == 3
    assert [one.get("dags/days/details")["is_favorite"] for one in (ann, api)] == [True, False]
    ann.post("dags/days/unfavorite", status=204)
    ann.post("dags/days/unfavorite", status=409)
    ann.post("dags/absent/favorite", status=404)


def test_the_uis_script_is_compressed_for_those_who_ask(api):
    plain, packed = (
        send(api.url, "GET", "/static/app.js", headers={"Accept-Encoding": how}) for how in ("identity", "gzip, br")
    )
    assert (plain.getheader("Content-Encoding"), packed.getheader("Content-Encoding")) == (None, "gzip")
    assert gzip.decompress(packed.data) == plain.data


def test_xcoms_keep_their_order_and_size(api):
    entry = f"{RUN}/taskInstances/exact/xcomEntries/return_value"
    assert list(api.get(entry)["value"].items()) == [("z", 2**70), ("a", None), ("text", "it's")]
    assert api.get(entry, stringify=True)["value"] == str({"z": 2**70, "a": float("nan"), "text": "it's"})
    assert api.get(f"{RUN}/taskInstances/double/xcomEntries/return_value", map_index=2)["value"] == 6
    assert api.get("dags/~/dagRuns/~/taskInstances/~/xcomEntries", task_id_pattern="doub")["total_entries"] == 3
    last = json.loads(api.raw("GET", f"{RUN}/wait", interval=1, result=["double", "numbers"]).data)
    assert last == {"state": "failed", "results": {"double": [2, 4, 6], "numbers": [1, 2, 3]}}


def test_a_log_in_each_form(api):
    log = f"{RUN}/taskInstances/numbers/logs/1"
    stored = (api.home.path / "logs/dag_id=sales/run_id=r/task_id=numbers/attempt=1.log").read_bytes()
    reply = api.get(log)
    assert reply["continuation_token"] is None
    assert any("請求 <b>log</b>" in record["event"] for record in reply["content"])
    assert any(record.get("level") == "info" and record["timestamp"] for record in reply["content"])
    lines = api.raw("GET", log, headers={"Accept": "application/x-ndjson"}).data.splitlines()
    assert list(map(json.loads, lines)) == reply["content"]
    download = api.raw("GET", f"etesian/{log}/download")
    assert (download.data, download.getheader("Content-Type")) == (stored, "text/plain; charset=utf-8")

    text, offset = "", 0
    while offset < len(stored):
        piece = api.get(f"etesian/{log}", offset=offset, limit=7)
        text, offset = text + piece["text"], piece["next_offset"]
    assert text == stored.decode()
    last_line = stored.splitlines(keepends=True)[-1]
    assert api.get(f"etesian/{log}", offset=-len(last_line) - 1)["text"] == last_line.decode()


def test_faults_have_airflows_statuses_and_shapes(api):
    for path, status, words in [
        ("dags/nope", 404, "no DAG 'nope'"),
        ("dags/sales/dagRuns/nope/taskInstances", 404, "no run 'nope'"),
        (f"{RUN}/taskInstances/numbers/logs/9", 404, "no try 9"),
        (f"{RUN}/taskInstances/..%2F..%2F..%2F..%2Fetesian.db/logs/1", 404, "no task"),
        (f"{RUN}/taskInstances/numbers/logs/one", 422, "try_number"),
        ("dags?order_by=colour", 400, "colour"),
        ("dags?limit=-1", 422, "limit"),
        ("dags?pausd=true", 422, "did you mean 'paused'"),
        ("dags/a%00b/tasks", 422, "NUL"),
        ("dags/%FF/tasks", 422, "UTF-8"),
        ("dags/~/dagRuns?start_date_gte=yesterday", 422, "start_date_gte"),
        ("config", 403, "expose_config"),
        ("nothing", 404, "Not Found"),
    ]:
        assert words in str(api.get(path, status=status)["detail"]), path
    assert api.raw("PUT", "dags/sales").getheader("Allow") == "DELETE, GET, PATCH"
    assert api.post("variables", b'{"key": ', status=422)["detail"][0]["type"] == "json_invalid"
    assert api.post("variables", {"value": 1}, status=422)["detail"][0]["loc"] == ["body", "key"]


def test_health_version_and_metrics(api):
    assert {part["status"] for part in api.get("monitor/health").values()} == {"healthy"}
    assert api.get("version")["version"] == "3.3.2"
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(api.raw("GET", "/metrics").data.decode())
        for sample in family.samples
    }
    assert samples["etesian_scheduler_up",] == samples["etesian_import_errors",] == 1
    assert (samples["etesian_dag_runs", "success"], samples["etesian_dag_runs", "failed"]) == (3, 1)
    assert samples["etesian_pool_slots", "default_pool"] == 128
    assert samples["etesian_dag_file_load_seconds", "sales.py"] > 0
    assert samples["etesian_task_scheduling_delay_seconds", "max"] >= 0
    assert samples["etesian_run_scheduling_delay_seconds", "max"] > 86400  # The runs of 2024 are late.


# Airflow 3.2 and 3.3 added these to some routes, where we refuse them. docs/api.md says so.
NEWER_PARAMETERS = {
    *("bundle_name", "bundle_version", "conf_contains", "consuming_asset_pattern", "cursor", "dag_id_pattern"),
    *("duration_gt", "duration_gte", "duration_lt", "duration_lte", "filename", "name_pattern"),
    *("operator_name_pattern", "order_by", "pool_name_pattern", "queue_name_pattern", "rendered_map_index_pattern"),
    *("run_id_pattern", "timetable_type", "try_number"),
}


@pytest.mark.skipif(not AIRFLOW_DESCRIPTION.exists(), reason="./dev test installs Airflow's description")
def test_routes_outside_our_prefix_are_airflows_with_its_parameters(api):
    theirs = airflow_description()["paths"]
    lacking = set()
    for path, operations in json.loads(send(api.url, "GET", "/openapi.json").data)["paths"].items():
        if not path.startswith("/api/v2/") or path.startswith("/api/v2/etesian/"):
            continue
        for method, ours in operations.items():
            assert ours["operationId"] == theirs[path][method]["operationId"]
            wanted = {one["name"] for one in theirs[path][method].get("parameters", []) if one["in"] != "header"}
            lacking |= wanted - {one["name"] for one in ours["parameters"]}
    assert {name for name in lacking if not name.endswith("_prefix_pattern")} == NEWER_PARAMETERS
    assert send(api.url, "GET", "/api/v2/dags?dag_id_prefix_pattern=s", headers=api.headers).status == 422
