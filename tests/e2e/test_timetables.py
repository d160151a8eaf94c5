"""Custom timetables, through the real service and command line."""

import textwrap

import pytest
from service_kit import days, expect_all_succeed, start, write_dag

PLUGIN = """
import os, time
from datetime import timedelta

import pendulum
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import DagRunInfo, DataInterval, Timetable
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable


class Weekdays(Timetable):
    def infer_manual_data_interval(self, *, run_after):
        return DataInterval(run_after.start_of("week"), run_after.start_of("day"))

    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        day = last_automated_data_interval.end if last_automated_data_interval else restriction.earliest
        while day.weekday() > 4:
            day = day.add(days=1)
        if restriction.latest and day > restriction.latest:
            return None
        return DagRunInfo.interval(day, day.add(days=1))


class Named(Weekdays):
    def generate_run_id(self, *, run_type, data_interval, **extra):
        return f"{run_type}-{data_interval.start.format('ddd-DD')}" if data_interval else "undated"


class Faulty(Weekdays):
    def next_dagrun_info(self, **arguments):
        while os.path.exists(os.environ["OUT"] + "/hang"):
            time.sleep(0.05)
        if os.path.exists(os.environ["OUT"] + "/raise"):
            raise KeyError("no calendar")
        return super().next_dagrun_info(**arguments)


class Stuck(Timetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        return DagRunInfo.exact(restriction.earliest)


class NoThirds(CronTriggerTimetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        info = super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval, restriction=restriction
        )
        if info and info.run_after.astimezone(self._timezone).day % 3 == 0:
            return self.next_dagrun_info(last_automated_data_interval=info.data_interval, restriction=restriction)
        return info


class EveryOther(CronDataIntervalTimetable):
    def _get_next(self, current):
        return super()._get_next(super()._get_next(current))

    def _align_to_next(self, current):
        return current

    _align_to_prev = _align_to_next


class Calendars(AirflowPlugin):
    name = "calendars"
    timetables = [Weekdays, Named, Faulty, Stuck, NoThirds, EveryOther]
"""
# 4 January 2024 is a Thursday.
RANGE = "start_date=JANUARY[4], end_date=JANUARY[9], catchup=True"
WEEKDAYS = ["2024-01-04", "2024-01-05", "2024-01-08", "2024-01-09"]


@pytest.fixture(autouse=True)
def plugin(home):
    home.write("../plugins/calendars.py", PLUGIN)


def write(home, dag_id, timetable, more=RANGE, body='step("work", "{{ ds }}")'):
    write_dag(home, dag_id, f"schedule=__import__('calendars').{timetable}, {more}", textwrap.dedent(body))


def test_a_catchup_makes_each_run_once_across_a_crash(home):
    write(home, "job", "Named()", f"{RANGE}, max_active_runs=1", 'step("work", "{{ ds }}", hold=True)')
    start(home, "job")
    (home.out / "go-2024-01-04").touch()
    home.until(lambda: len(home.lines("started")) == 2)
    home.stop(9)
    home.start()
    (home.out / "go").touch()
    runs = expect_all_succeed(home, "job", 4)
    assert [run["run_id"] for run in runs] == [f"scheduled-{day}" for day in ("Thu-04", "Fri-05", "Mon-08", "Tue-09")]
    assert home.lines("started") == WEEKDAYS


@pytest.mark.parametrize(
    ("timetable", "expected"),
    [
        ("Weekdays()", WEEKDAYS),
        ("NoThirds('@daily', timezone='UTC')", ["2024-01-04", "2024-01-05", "2024-01-07", "2024-01-08"]),
        ("EveryOther('@daily', 'UTC')", ["2024-01-04", "2024-01-06", "2024-01-08"]),
    ],
)
def test_next_execution_asks_the_timetable(home, timetable, expected):
    write(home, "job", timetable)
    assert days(home.rows("dags", "next-execution", "job", "-n", 9)) == expected


def test_manual_runs_and_backfills_with_the_service_down_and_up(home):
    write(home, "job", "Named()", f"{RANGE}, is_paused_upon_creation=True")
    [run] = home.rows("dags", "trigger", "job", "--logical-date", "2024-01-05T10:00:00")
    assert run["dag_run_id"] == "manual-Mon-01"
    assert (run["data_interval_start"][:10], run["data_interval_end"][:10]) == ("2024-01-01", "2024-01-05")
    home.run("backfill", "create", "--dag-id", "job", "--from-date", "2024-01-12", "--to-date", "2024-01-15")
    assert days(home.runs("job")) == ["2024-01-05", "2024-01-12", "2024-01-15"]

    trigger = """
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    TriggerDagRunOperator(task_id="t", trigger_dag_id="job", logical_date="2024-01-09T10:00:00+00:00")
    """
    write_dag(home, "caller", "schedule='@once', start_date=JANUARY[1]", trigger)
    start(home, "job", "caller")
    assert home.rows("dags", "trigger", "job")[0]["dag_run_id"] == "undated"
    expect_all_succeed(home, "caller")
    assert "manual-Mon-08" in [run["run_id"] for run in home.runs("job")]


def test_dags_test_gets_the_inferred_interval(home):
    write(home, "job", "Weekdays()", body='step("work", "{{ data_interval_start | ds }}")')
    home.run("dags", "test", "job", "2024-01-05")
    assert home.lines("started") == ["2024-01-01"]


def test_neighbours_and_latest_only_follow_the_timetable(home):
    body = """
    from airflow.operators.dummy import DummyOperator
    from airflow.operators.latest_only import LatestOnlyOperator
    step("work", "{{ next_ds }}")
    LatestOnlyOperator(task_id="latest") >> DummyOperator(task_id="after")
    """
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "2"
    write(home, "job", "Weekdays()", "start_date=JANUARY[5], end_date=JANUARY[5]", body)
    start(home, "job")
    expect_all_succeed(home, "job")
    assert home.lines("started") == ["2024-01-08"]
    assert home.states("job")["after"] == "skipped"


@pytest.mark.parametrize(("fault", "words"), [("raise", "KeyError: 'no calendar'"), ("hang", "timed out")])
def test_a_faulty_timetable_is_reported_and_loses_nothing(home, fault, words):
    (home.out / fault).touch()
    write(home, "job", "Faulty()")
    write(home, "other", "Weekdays()")
    home.env["AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL"] = "1"
    start(home, "job", "other", dagbag_import_timeout=4)
    expect_all_succeed(home, "other", 4)
    home.until(lambda: words in home.service_log.read_text())
    assert "the timetable of DAG 'job' failed" in home.service_log.read_text()
    assert home.runs("job") == []
    if fault == "raise":
        assert "calendars.py:" in home.run("dags", "next-execution", "job", status=1).stderr
    (home.out / fault).unlink()
    assert days(expect_all_succeed(home, "job", 4)) == WEEKDAYS


def test_a_timetable_that_stands_still_makes_one_run(home):
    write(home, "job", "Stuck()")
    start(home, "job")
    home.until(lambda: "no later than the last" in home.service_log.read_text())
    assert days(expect_all_succeed(home, "job")) == ["2024-01-04"]
    refusal = home.run("dags", "trigger", "job", "--logical-date", "2024-01-06", status=1).stderr
    assert "Stuck has no infer_manual_data_interval" in refusal
    assert len(home.runs("job")) == 1


def test_a_subclass_of_a_monthly_delta_keeps_to_the_day_of_its_start(home):
    source = """
        import pendulum
        from airflow.sdk import DAG
        from airflow.timetables.interval import DeltaDataIntervalTimetable
        from dateutil.relativedelta import relativedelta

        class Own(DeltaDataIntervalTimetable):
            def _get_next(self, current):
                return super()._get_next(current)

        start = pendulum.datetime(2020, 1, 9, 6)
        monthly = DAG("monthly", schedule=Own(relativedelta(months=1)), start_date=start, catchup=False)
        daily = DAG("daily", schedule=Own(relativedelta(days=1)), start_date=start, catchup=False)
    """
    home.write("own.py", source)
    assert "-09T06:00:00" in home.run("dags", "next-execution", "monthly").stdout
    assert "T00:00:00" in home.run("dags", "next-execution", "daily").stdout
