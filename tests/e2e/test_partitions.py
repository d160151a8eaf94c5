"""Asset partitions through the service, the command line and the API; allowed run types and run ids."""

import signal

from api_kit import Api
from service_kit import start

SALES = """
    import os
    from datetime import datetime

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import (
        DAG, Asset, CronPartitionTimetable, FanOutMapper, IdentityMapper, MinimumCount, PartitionedAssetTimetable,
        PartitionedAtRuntime, PartitionMapper, RollupMapper, SegmentWindow, StartOfWeekMapper, WeekWindow, asset, task,
    )

    days = Asset("days")
    unpaused = {"is_paused_upon_creation": False}

    class Continent(PartitionMapper):
        def to_downstream(self, key):
            return {"fr": "europe", "de": "europe", "it": "europe"}[key]

    def note(name, *words):
        with open(f"{os.environ['OUT']}/{name}", "a") as file:
            print(*words, file=file)

    nightly = CronPartitionTimetable("0 0 * * *", timezone="America/New_York", run_offset=-1, key_format=KEY_FORMAT)
    with DAG("daily", schedule=nightly, start_date=datetime(2024, 3, 9), end_date=datetime(2024, 3, 12), catchup=True):
        BashOperator(task_id="load", outlets=[days], bash_command="echo {{ partition_key }} >> $OUT/daily")

    week = RollupMapper(upstream_mapper=StartOfWeekMapper(input_format=KEY_FORMAT), window=WeekWindow())
    with DAG("weekly", schedule=PartitionedAssetTimetable(days, {days: week}), **unpaused):

        @task
        def total(partition_key, partition_date, dag_run, triggering_asset_events):
            keys = sorted(event.partition_key[-2:] for event in triggering_asset_events[days])
            note("weekly", partition_key, partition_date.isoformat(), dag_run.partition_key == partition_key, *keys)

        total()

    @asset(schedule=PartitionedAtRuntime(), **unpaused)
    def countries(self, outlet_events):
        outlet_events[self].add_partitions(["fr", "de", "it", "atlantis"])

    three, same = SegmentWindow(["fr", "de", "it"]), IdentityMapper()
    most = RollupMapper(upstream_mapper=Continent(), window=three, wait_policy=MinimumCount(2))
    each = FanOutMapper(upstream_mapper=same, window=three, downstream_mapper=same)
    for name, mapper in {"continents": most, "scattered": each}.items():
        with DAG(name, schedule=PartitionedAssetTimetable(countries, default_partition_mapper=mapper), **unpaused):
            BashOperator(task_id="work", bash_command="true")
"""


def write_sales(home, key_format="%Y-%m-%d"):
    home.write("sales.py", SALES.replace("KEY_FORMAT", repr(key_format)))


def keys(runs):
    return [run["partition_key"] for run in runs]


def test_a_rollup_waits_across_a_crash_until_a_backfill_completes_its_week(home):
    write_sales(home)
    start(home, "daily", "weekly")
    home.run("dags", "unpause", "daily")
    runs = home.finished_runs("daily", 3)
    assert [(run["partition_key"], run["partition_date"], run["logical_date"]) for run in runs] == [
        ("2024-03-08", "2024-03-08T05:00:00+00:00", ""),
        ("2024-03-09", "2024-03-09T05:00:00+00:00", ""),
        ("2024-03-10", "2024-03-10T05:00:00+00:00", ""),
    ]
    assert sorted(home.lines("daily")) == keys(runs)
    home.until(lambda: [row["updates"] for row in home.rows("partitions", "pending", "weekly")] == ["3"])
    said = " ".join(home.run("why", "weekly", status=None).stdout.split())
    assert "'2024-03-04 (W10)' needs 4 more keys of 'days' ('2024-03-04', " in said

    home.stop(signal.SIGKILL)
    home.run("backfill", "create", "--dag-id", "daily", "--from-date", "2024-03-04", "--to-date", "2024-03-08")
    start(home)
    assert keys(home.finished_runs("weekly")) == ["2024-03-04 (W10)"]
    assert home.lines("weekly") == ["2024-03-04 (W10) 2024-03-04T00:00:00+00:00 True 04 05 06 07 08 09 10"]
    assert home.rows("partitions", "pending", "weekly") == []

    window = "--partition-date-start", "2024-03-07", "--partition-date-end", "2024-03-08T00:00:00Z"
    assert "2 task instances in 2 runs" in home.run("dags", "clear", "daily", *window, "-y").stdout
    home.until(lambda: sorted(home.lines("daily")[7:]) == ["2024-03-07", "2024-03-08"])
    home.run("partitions", "clear", "-d", "daily", "--date", "2024-03-04~2024-03-05")
    assert keys(home.runs("daily"))[:3] == [None, None, "2024-03-06"]
    home.run("partitions", "clear", "-d", "daily", "-k", "a", "-r", "b", status=2)


def test_a_tasks_keys_are_mapped_together_and_those_that_fail_are_logged(home):
    write_sales(home)
    home.env["AIRFLOW__SCHEDULER__PARTITION_MAPPER_MAX_DOWNSTREAM_KEYS"] = "2"
    start(home, "countries", "continents")
    api = Api(home)
    (made,) = home.rows("assets", "materialize", "--name", "countries")
    assert (made["run_type"], made["dag_run_id"].split("__")[0]) == ("asset_materialization",) * 2
    (run,) = home.finished_runs("continents")
    events = api.get(f"dags/continents/dagRuns/{run['run_id']}/upstreamAssetEvents")["asset_events"]
    assert (run["partition_key"], keys(events)) == ("europe", ["de", "fr", "it"])
    assert keys(events[0]["created_dagruns"]) == ["europe"]

    def logged(dag_id):
        return [row["event"] for row in api.get("eventLogs", dag_id=dag_id, event_pattern="partition")["event_logs"]]

    assert logged("continents") == ["failed to map partition_key"]
    home.until(lambda: logged("scattered") == ["partition fan-out exceeded"] * 4)
    assert "it maps to 3 keys" in " ".join(home.run("why", "scattered", status=None).stdout.split())
    api.post("assets/events", {"asset_id": events[0]["asset_id"], "partition_key": " "}, status=422)
    api.post("assets/events", {"asset_id": events[0]["asset_id"]})
    assert logged("continents")[1:] == ["missing partition key"]


def test_the_api_triggers_finds_and_clears_partitions_of_a_timetable_that_python_works_out(home):
    write_sales(home, "%d%b%Y")
    start(home, "daily")
    api = Api(home)
    assert home.run("dags", "next-execution", "daily", "-n", "2", "--field", "partition_key").stdout.split() == [
        "08Mar2024",
        "09Mar2024",
    ]
    runs = "dags/daily/dagRuns"
    assert api.post(runs, {"logical_date": None, "partition_key": "01Jul2023"})["partition_date"].startswith(
        "2023-07-01T04"
    )
    api.post(runs, {"logical_date": None, "partition_key": "junk"}, status=400)
    dates = {"dag_id": "daily", "from_date": "2023-06-30T00:00:00+09:00", "to_date": "2023-07-02T00:00:00Z"}
    assert keys(api.post("backfills/dry_run", dates)["backfills"]) == ["30Jun2023", "02Jul2023"]
    api.patch("dags/daily", {"is_paused": False})
    assert keys(home.finished_runs("daily", 4)) == ["08Mar2024", "09Mar2024", "10Mar2024", "01Jul2023"]

    assert keys(api.get(runs, partition_date_gte="2024-03-09", partition_date_lte="2024-03-09")["dag_runs"]) == [
        "09Mar2024"
    ]
    assert keys(api.get(runs, partition_key_prefix_pattern="0", partition_key_pattern="jul")["dag_runs"]) == [
        "01Jul2023"
    ]
    api.get("dags/countries/dagRuns", partition_date_gte="2024-03-09", status=400)
    assert api.post("dags/daily/clearDagRuns", {"partition_date_start": "2024-03-09T00:00:00Z"})["total_entries"] == 2
    api.post("dags/daily/clearDagRuns", {}, status=422)
    cleared = api.post("dags/daily/clearDagRuns", {"partition_key": "08Mar2024", "dry_run": False, "note": "again"})
    assert [run["note"] for run in cleared["dag_runs"]] == ["again"]
    home.until(lambda: home.lines("daily").count("08Mar2024") == 2)
    answer = api.post("dags/daily/clearPartitions", {"partition_key": "01Jul2023", "dry_run": False})
    assert answer == {"dag_runs_cleared": 1, "task_instances_cleared": 0, "dry_run": False}
    assert keys(home.runs("daily"))[-1] is None


def test_run_types_keys_and_ids_that_are_not_allowed_are_refused(home):
    home.write(
        "kinds.py",
        """
        from datetime import datetime

        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
        from airflow.sdk import DAG

        allowed = ["scheduled", "operator_triggered"]
        guarded = DAG("guarded", schedule="@daily", start_date=datetime(2024, 1, 1), allowed_run_types=allowed)
        with DAG("caller"):
            TriggerDagRunOperator(task_id="native", trigger_dag_id="guarded", logical_date=None)
            TriggerDagRunOperator(task_id="python", trigger_dag_id="guarded", logical_date=None, pre_execute=id)
        """,
    )
    home.write("wrong.py", 'from airflow.sdk import DAG\nDAG("wrong", allowed_run_types=["backfill"])')
    assert "must include MANUAL" in home.run("dags", "list-import-errors", status=None).stdout
    assert "does not allow manual runs" in home.run("dags", "trigger", "guarded", status=1).stderr
    backfill = "backfill", "create", "--dag-id", "guarded", "--from-date", "2024-01-01", "--to-date", "2024-01-02"
    assert "does not allow backfill runs" in home.run(*backfill, status=1).stderr
    home.run("dags", "test", "caller")
    assert [run["run_id"].split("__")[0] for run in home.runs("guarded")] == ["manual", "manual"]
    assert "is not partitioned" in home.run("dags", "trigger", "caller", "--partition-key", "a", status=1).stderr

    def trigger(run_id, pattern, status):
        env = {"AIRFLOW__SCHEDULER__ALLOWED_RUN_ID_PATTERN": pattern}
        return home.run("dags", "trigger", "caller", "-r", run_id, env=env, status=status).stderr

    trigger("file=é@b.csv", r"file=\S+$", 0)
    trigger("manual__2024-01-01T00:00:00+00:00", "", 0)
    assert "allowed_run_id_pattern" in trigger("a-file=1", "file=", 1)
    assert "reserved" in trigger("scheduled__1", ".", 1)
    assert "not a regular expression" in trigger("a", "(", 1)
