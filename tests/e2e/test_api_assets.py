"""Airflow's REST routes for assets, their events and queues, and backfills."""

from api_kit import Api
from service_kit import daily, days, expect_all_succeed, release, start, write_dag

EXPORT = """
def send(outlet_events):
    outlet_events[AssetAlias("parts")].add(Asset("bolts"), {"rows": 2**70})

orders = Asset("orders", "s3://shop/orders", extra={"team": "sales"})
PythonOperator(task_id="export", python_callable=send, outlets=[orders, AssetAlias("parts")])
"""


def names(reply):
    return [asset["name"] for asset in reply["assets"]]


def test_assets_their_events_and_queues(home):
    write_dag(home, "export", body=EXPORT)
    write_dag(
        home, "report", "schedule=Asset.ref(name='orders') & Asset('rates')", 'step("w", inlets=[Asset("rates")])'
    )
    start(home, "export", "report")
    api = Api(home)
    orders, rates = api.get("assets", order_by="name")["assets"]
    assert (orders["extra"], orders["producing_tasks"][0]["task_id"]) == ({"team": "sales"}, "export")
    assert ([one["dag_id"] for one in orders["scheduled_dags"]], len(rates["consuming_tasks"])) == (["report"], 1)
    assert names(api.get("assets", dag_ids="export")) == names(api.get("assets", uri_pattern="SHOP")) == ["orders"]

    source = api.post(f"assets/{orders['id']}/materialize")
    expect_all_succeed(home, "export")
    [bolts] = api.get("assets", name_pattern="bolt")["assets"]
    assert bolts["aliases"] == api.get("assets/aliases")["asset_aliases"]
    assert api.get(f"assets/aliases/{bolts['aliases'][0]['id']}")["name"] == "parts"
    [event] = api.get("assets/events", asset_id=bolts["id"])["asset_events"]
    assert (event["extra"], event["source_run_id"]) == ({"rows": 2**70}, source["dag_run_id"])
    assert api.get(f"assets/{bolts['id']}")["last_asset_event"]["id"] == event["id"]

    queued = f"dags/report/assets/{orders['id']}/queuedEvents"
    assert [api.get(queued)] == api.get("dags/report/assets/queuedEvents")["queued_events"]
    assert api.get(f"assets/{orders['id']}/queuedEvents", before="2020-01-01T00:00:00Z")["total_entries"] == 0
    api.delete(queued)
    api.delete(queued, status=404)
    api.post("assets/events", {"asset_id": rates["id"]})
    assert home.runs("report") == []

    sent = api.post("assets/events", {"asset_id": orders["id"], "extra": {"by": "東京"}})
    assert (sent["extra"], sent["source_dag_id"]) == ({"by": "東京", "from_rest_api": True}, None)
    [run] = expect_all_succeed(home, "report")
    upstream = api.get(f"dags/report/dagRuns/{run['run_id']}/upstreamAssetEvents")["asset_events"]
    assert (upstream[-1]["id"], upstream[-1]["created_dagruns"][0]["run_id"]) == (sent["id"], run["run_id"])

    api.get("assets/999", status=404)
    api.post("assets/events", {"asset_id": 999}, status=404)
    api.post(f"assets/{rates['id']}/materialize", status=404)
    (home.dags / "report.py").unlink()
    home.until(lambda: "rates" not in names(api.get("assets")))
    assert "rates" in names(api.get("assets", only_active="false"))


def test_a_backfill_is_previewed_paused_and_cancelled(home):
    write_dag(home, "job", daily(1).replace("JANUARY[1]", "JANUARY[31].add(years=900)"), 'step("w", hold=True)')
    start(home, "job")
    api = Api(home)
    wanted = {"dag_id": "job", "from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-03T00:00:00Z"}
    assert days(api.post("backfills/dry_run", wanted)["backfills"]) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert home.runs("job") == []
    api.post("backfills", wanted | {"dag_id": "jbo"}, status=404)
    api.post("backfills", wanted | {"to_date": "2023-01-01T00:00:00Z"}, status=400)

    made = api.post("backfills", wanted | {"max_active_runs": 1, "dag_run_conf": {"full": True}})
    path = f"backfills/{made['id']}"
    api.post("backfills", wanted, status=409)
    assert api.get("backfills", dag_id="job")["backfills"] == [made]
    assert (made["dag_run_conf"], made["completed_at"]) == ({"full": True}, None)
    assert [api.put(f"{path}/{verb}")["is_paused"] for verb in ("pause", "unpause")] == [True, False]
    home.until(lambda: home.lines("started"))
    api.put(f"{path}/cancel")
    release(home)
    assert [run["state"] for run in home.finished_runs("job", 3)] == ["success", "failed", "failed"]
    assert api.get(path)["completed_at"]
    api.put(f"{path}/pause", status=409)


def test_a_custom_timetable_is_asked_for_the_api(home):
    yearly = """
    from airflow.timetables.base import DagRunInfo, DataInterval, Timetable

    class Far(Timetable):
        def next_dagrun_info(self, *, last_automated_data_interval, restriction):
            return None if last_automated_data_interval else DagRunInfo.exact(restriction.earliest)

        def infer_manual_data_interval(self, *, run_after):
            return DataInterval(run_after.start_of("year"), run_after)
    """
    home.write("far.py", yearly)
    write_dag(home, "job", "schedule=__import__('far').Far(), start_date=JANUARY[1].add(years=900)")
    start(home, "job")
    api = Api(home)
    assert home.until(lambda: api.get("dags/job")["next_dagrun_logical_date"]).startswith("2924-01-01")
    run = api.post("dags/job/dagRuns", {"logical_date": "2924-03-01T00:00:00Z"})
    assert run["data_interval_start"].startswith("2924-01-01")
    wanted = {"dag_id": "job", "from_date": "2024-05-05T00:00:00Z", "to_date": "2024-06-01T00:00:00Z"}
    assert days(api.post("backfills/dry_run", wanted)["backfills"]) == ["2024-05-05"]
