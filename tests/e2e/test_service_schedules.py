"""The service makes the runs that a schedule calls for, and no others."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise

from service_kit import daily, days, expect_all_succeed, release, start, started, states, write_dag

DATED = 'step("work", "{{ ds }}")'
HELD = 'step("work", "{{ ds }}", hold=True)'


def instant(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def test_catchup_runs_every_day_between_the_dates_once_even_after_a_restart(home):
    write_dag(home, "billing", daily(3) + ", max_active_runs=1", DATED)
    start(home)
    runs = expect_all_succeed(home, "billing", 3)
    assert runs[0]["run_id"] == "scheduled__2024-01-01T00:00:00+00:00"
    home.stop()

    write_dag(home, "billing", daily(4) + ", max_active_runs=1", DATED)
    start(home)
    expect_all_succeed(home, "billing", 4)
    assert home.lines("started") == ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"]


def test_without_catchup_only_the_latest_run_is_made(home):
    write_dag(home, "yearly", 'schedule="@yearly", start_date=datetime(2001, 1, 1), catchup=False', DATED)
    start(home)
    assert days(expect_all_succeed(home, "yearly")) == [f"{datetime.now(timezone.utc).year}-01-01"]


def test_a_run_starts_when_its_time_comes_and_not_before(home):
    write_dag(home, "ticker", 'schedule="* * * * * *", start_date=JANUARY[1]')
    start(home)
    runs = home.finished_runs("ticker", 3)[:3]
    assert states(runs) == ["success"] * 3
    assert len({run["logical_date"] for run in runs}) == 3
    for run in runs:
        assert instant(run["run_after"]).microsecond == 0
        assert instant(run["start_date"]) >= instant(run["run_after"])


def test_an_interval_follows_the_clocks_of_the_dags_zone(home):
    arguments = """schedule=CronDataIntervalTimetable("0 0 * * *", "Europe/Berlin"), catchup=True, max_active_runs=1,
        start_date=pendulum.datetime(2024, 3, 30, tz="Europe/Berlin"), end_date=pendulum.datetime(2024, 3, 31)"""
    write_dag(home, "berlin", arguments, 'step("work", "{{ data_interval_start.hour }}-{{ data_interval_end.hour }}")')
    start(home)
    expect_all_succeed(home, "berlin", 2)
    assert home.lines("started") == ["23-23", "23-22"]


def test_once_runs_once_and_continuous_runs_one_at_a_time(home):
    write_dag(home, "single", 'schedule="@once", start_date=JANUARY[1]', 'step("once")')
    write_dag(home, "endless", 'schedule="@continuous", start_date=JANUARY[1], max_active_runs=1', 'step("again")')
    start(home)
    runs = home.finished_runs("endless", 3)
    home.run("dags", "pause", "endless")
    for earlier, later in pairwise(runs[:3]):
        assert instant(earlier["end_date"]) <= instant(later["start_date"])
    assert days(expect_all_succeed(home, "single")) == ["2024-01-01"]


def test_an_event_in_the_future_is_not_passed_over(home):
    start(home)
    event = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=5)
    schedule = f"EventsTimetable([pendulum.parse('{event}')])"
    write_dag(home, "launch", f"schedule={schedule}, start_date=JANUARY[1], catchup=False")
    assert instant(expect_all_succeed(home, "launch")[0]["logical_date"]) == event


def test_a_paused_dag_makes_no_run_and_starts_no_task(home):
    write_dag(home, "paused", daily(1) + ", is_paused_upon_creation=True", 'step("a", hold=True) >> step("b")')
    write_dag(home, "witness", body='step("witness")')
    start(home, "paused", "witness")
    assert home.runs("paused") == []

    home.run("dags", "unpause", "paused")
    started(home, 1)
    home.run("dags", "pause", "paused")
    release(home)
    home.until(lambda: home.states("paused")["a"] == "success")
    home.run("dags", "trigger", "witness")
    expect_all_succeed(home, "witness")
    assert home.lines("started") == ["a", "witness"]

    home.run("dags", "unpause", "paused")
    expect_all_succeed(home, "paused")


def test_next_execution_shows_the_period_that_a_run_covers(home):
    write_dag(home, "report", "schedule_interval=timedelta(days=1), start_date=datetime(2019, 12, 1)")
    home.run("dags", "reserialize")
    rows = home.rows("dags", "next-execution", "report", "-n", 6, "--now", "2019-12-06T01:00Z")
    due = [row for row in rows if instant(row["run_after"]) <= instant("2019-12-06T01:00Z")]
    assert days(due) == [f"2019-12-0{day}" for day in range(1, 6)]
    assert due[-1]["data_interval_start"] == "2019-12-05T00:00:00+00:00"
    assert due[-1]["data_interval_end"] == "2019-12-06T00:00:00+00:00"


def test_a_saved_file_goes_live_and_a_running_run_adopts_it(home):
    start(home)
    write_dag(home, "edited", 'schedule="@once"', 'step("first", hold=True) >> step("dropped")')
    started(home, 1)
    write_dag(home, "edited", 'schedule="@once"', 'step("first", hold=True) >> step("added")')
    home.until(lambda: "added" in home.states("edited"))
    release(home)
    expect_all_succeed(home, "edited")
    assert home.states("edited") == {"first": "success", "dropped": "removed", "added": "success"}
    assert home.lines("started") == ["first", "added"]


def test_an_unchanged_file_is_not_read_again_even_after_a_restart(home):
    def loads():
        return home.service_log.read_text().count("steady.py")

    write_dag(home, "steady")
    for neighbour in ("first", "second"):
        start(home, "steady")
        write_dag(home, neighbour, 'schedule="@once"')
        expect_all_succeed(home, neighbour)
        assert loads() == 1
        home.stop()


def create_backfill(home, *flags):
    """Of 1 to 4 January, for a DAG whose own schedule has nothing due."""
    write_dag(home, "history", 'schedule="@daily", start_date=JANUARY[1], end_date=JANUARY[9], catchup=False', HELD)
    start(home, "history")
    dates = ("--from-date", "2024-01-01", "--to-date", "2024-01-04")
    home.run("backfill", "create", "--dag-id", "history", *dates, "--max-active-runs", 1, *flags)
    started(home, 1)


def test_a_backfill_survives_a_restart(home):
    create_backfill(home, "--run-backwards")
    home.stop()
    start(home)
    release(home)
    expect_all_succeed(home, "history", 4)
    assert home.lines("started") == ["2024-01-04", "2024-01-03", "2024-01-02", "2024-01-01"]


def test_a_cleared_run_of_a_cancelled_backfill_runs_alone(home):
    create_backfill(home)
    home.run("backfill", "cancel", home.rows("backfill", "list")[0]["id"])
    release(home)
    assert states(home.finished_runs("history", 4)) == ["success", "failed", "failed", "failed"]

    home.run("tasks", "clear", "history", "--start-date", "2024-01-03", "--end-date", "2024-01-03", "--yes")
    home.until(lambda: states(home.runs("history")) == ["success", "failed", "success", "failed"])
    assert home.lines("started") == ["2024-01-01", "2024-01-03"]
