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
