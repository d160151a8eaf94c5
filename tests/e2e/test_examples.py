"""The DAGs of examples/ do what their docstrings say."""

import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
YAML_IDS = {"yaml_pipeline", "yaml_doubling", "yaml_sales", "yaml_stock"}
DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]
WHOLE_JOURNAL = [f"{day} {step}" for day in DAYS for step in ("open", "post", "close")]


@pytest.fixture
def home(home):
    # test_cpp_examples.py compiles those once.
    shutil.copytree(EXAMPLES, home.dags, ignore=shutil.ignore_patterns("cpp"), dirs_exist_ok=True)
    return home


def serve(home, *dag_ids):
    for dag_id in dag_ids:
        home.run("dags", "unpause", dag_id)
    home.start()


def journal(home, dag_id):
    return (home.path / "example-data" / dag_id).read_text().splitlines()


def test_every_example_loads_without_a_warning(home):
    result = home.run("dags", "reserialize")
    assert "warning" not in result.stdout + result.stderr
    assert home.rows("dags", "list-import-errors") == []
    listed = {row["dag_id"] for row in home.rows("dags", "list")}
    assert listed == {"alerts", "daily_report", "export", "ledger", "ledger_by_hand", "tokyo_report", "tour"} | YAML_IDS


@pytest.mark.parametrize(
    ("conf", "chosen", "skipped"), [("{}", "sail", "stay_in_port"), ('{"gale_knots": 20}', "stay_in_port", "sail")]
)
def test_tour_takes_the_branch_that_its_param_selects(home, conf, chosen, skipped):
    home.run("dags", "test", "tour", "2024-03-05", "--conf", conf)
    states = home.states("tour")
    assert (states[chosen], states[skipped]) == ("success", "skipped")
    assert "On 2024-03-05 the strongest wind was 31 knots" in home.run("tasks", "logs", "tour", "report").stdout


def test_early_on_6_december_the_newest_run_is_for_5_december(home):
    now = "2019-12-06T01:00"
    command = ["dags", "next-execution", "daily_report", "-n", "6", "--now", f"{now}Z"]
    due = [row["logical_date"][:10] for row in home.rows(*command) if row["run_after"] <= now]
    assert due == [f"2019-12-0{day}" for day in range(1, 6)]
    assert home.run(*command).stdout.count("already due") == 5


def test_a_tokyo_day_is_described_and_rendered_in_tokyo_time(home):
    table = home.run("dags", "next-execution", "tokyo_report", "--now", "2019-12-01T00:00Z").stdout
    assert "Sun 2019-12-01 00:00" in table
    serve(home, "tokyo_report")
    first, _ = home.finished_runs("tokyo_report", 2)
    log = home.run("tasks", "logs", "tokyo_report", "report", first["run_id"]).stdout
    assert "sales of 2019-12-01, not 2019-11-30" in log


@pytest.mark.parametrize("dag_id", ["ledger", "ledger_by_hand"])
def test_a_day_opens_only_after_the_day_before_has_closed(home, dag_id):
    serve(home, dag_id)
    assert [run["state"] for run in home.finished_runs(dag_id, 3)] == ["success"] * 3
    assert journal(home, dag_id) == WHOLE_JOURNAL


def test_a_failed_day_holds_up_the_next_until_it_is_resumed(home):
    home.run("variables", "set", "ledger_fails_on", DAYS[1])
    serve(home, "ledger")
    failed = home.finished_runs("ledger", 2)[1]["run_id"]
    assert failed == "scheduled__2024-01-02T00:00:00+00:00"
    assert home.states("ledger", failed) == {"open": "success", "post": "failed", "close": "upstream_failed"}
    assert journal(home, "ledger") == WHOLE_JOURNAL[:4]

    home.run("variables", "delete", "ledger_fails_on")
    home.run("dags", "resume", "ledger", failed)
    home.until(lambda: [run["state"] for run in home.runs("ledger")] == ["success"] * 3)
    assert journal(home, "ledger") == WHOLE_JOURNAL


def test_exports_that_exist_are_skipped_and_publish_still_runs(home):
    home.run("dags", "test", "export", "2024-03-05")
    assert set(home.states("export").values()) == {"success"}

    home.run("dags", "test", "export", "2024-03-05")
    states = {"prepare": "success", "orders": "skipped", "customers": "skipped", "publish": "success"}
    assert home.states("export") == states

    (home.path / "example-data/exports/orders-2024-03-05.csv").unlink()
    home.run("dags", "test", "export", "2024-03-05")
    assert home.states("export") == states | {"orders": "success"}


def test_a_failed_alert_is_shown_and_can_be_sent_again(home):
    serve(home, "alerts")
    (callback,) = home.until(lambda: home.rows("callbacks", "list", "alerts", "--state", "failed"))
    assert (callback["task_id"], callback["event"]) == ("load", "failure")
    assert "alerts_file" in home.run("callbacks", "logs", callback["id"]).stdout
    (load,) = home.rows("tasks", "states-for-dag-run", "alerts", callback["run_id"])
    assert "alert" in load["failed_callbacks"][0]

    home.run("variables", "set", "alerts_file", home.out / "alerts")
    home.run("callbacks", "retry", callback["id"])
    home.until(lambda: home.rows("callbacks", "list", "alerts")[0]["state"] == "success")
    assert home.lines("alerts") == ["alerts.load failed"]
    assert home.rows("tasks", "states-for-dag-run", "alerts", callback["run_id"])[0]["end_date"] == load["end_date"]
