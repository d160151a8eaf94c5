"""Assets from the command line, and across a crash."""

import signal

from service_kit import expect_all_succeed, release, start, started, write_dag

ORDERS = 'Asset(name="orders", uri="s3://shop/orders", extra={"owner": "sales"})'


def write_pair(home):
    write_dag(home, "export", body=f'step("export", hold=True, outlets=[{ORDERS}, AssetAlias("parts")])')
    write_dag(home, "report", f"schedule=[{ORDERS}]", 'step("report")')


def test_an_update_made_while_the_scheduler_is_dead_triggers_one_run(home):
    write_pair(home)
    start(home, "export", "report")
    (source,) = home.rows("assets", "materialize", "--name", "orders")
    started(home, 1)
    home.stop(signal.SIGKILL)
    release(home)
    home.until(lambda: "-export" in home.lines("events"))
    start(home)
    (run,) = expect_all_succeed(home, "report")
    assert run["run_id"].startswith("asset_triggered__")
    (event,) = home.rows("assets", "events", "--uri", "s3://shop/orders")
    assert (event["source_run_id"], event["source_task_id"]) == (source["dag_run_id"], "export")


def test_a_test_run_triggers_nothing(home):
    write_pair(home)
    start(home, "export", "report")
    release(home)
    home.run("dags", "test", "export")
    home.run("dags", "trigger", "report", "--run-id", "by_hand")
    assert [run["run_id"] for run in expect_all_succeed(home, "report")] == ["by_hand"]


def test_assets_are_listed_and_a_mistyped_one_gets_the_nearest(home):
    write_pair(home)
    assert home.rows("assets", "list", "--columns", "name,uri") == [{"name": "orders", "uri": "s3://shop/orders"}]
    assert [row["name"] for row in home.rows("assets", "list", "--alias")] == ["parts"]
    (details,) = home.rows("assets", "details", "--name", "orders")
    assert "export" in details["producing_dags"]
    assert "report" in details["scheduled_dags"]
    assert "sales" in str(details["extra"])
    assert "did you mean 'orders'?" in home.run("assets", "events", "--name", "odrers", status=1).stderr
    assert "--name or --uri" in home.run("assets", "details", status=2).stderr


def test_only_dialect_2_follows_an_asset_that_an_alias_once_carried(home):
    sends = """
    def send(outlet_events):
        outlet_events[AssetAlias("parts")].add(Asset("bolts"))

    PythonOperator(task_id="send", python_callable=send, outlets=[AssetAlias("parts")])
    """
    write_dag(home, "through", body=sends)
    write_dag(home, "direct", body='step("direct", outlets=[Asset("bolts")])')
    write_dag(home, "new", "schedule=[AssetAlias('parts')]")
    write_dag(home, "old", "schedule_interval=[AssetAlias('parts')], start_date=JANUARY[1]")
    start(home, "through", "direct", "new", "old")
    for number, producer in enumerate(("through", "direct"), 1):
        home.run("dags", "trigger", producer)
        expect_all_succeed(home, "old", number)
    expect_all_succeed(home, "new")


def test_db_clean_keeps_the_events_that_runs_need(home):
    write_dag(home, "export", body='step("export", outlets=[Asset("a"), Asset("b"), Asset("c")])')
    write_dag(home, "both", "schedule=Asset('b') & Asset('never')")
    start(home, "export", "both")
    for count in (1, 2):
        home.run("dags", "trigger", "export")
        expect_all_succeed(home, "export", count)
    cleaned = home.run("db", "clean", "--clean-before-timestamp", "2999-01-01", "--tables", "asset_event", "-y")
    assert "Deleted 0 runs and 3 asset events" in cleaned.stdout
    assert [len(home.rows("assets", "events", "--name", name)) for name in "abc"] == [0, 2, 1]
