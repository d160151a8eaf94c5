"""`etesian plan`. No service is needed, and no task may run."""

import json
from datetime import datetime

from service_kit import daily, expect_all_succeed, start, write_dag

SENSOR = "from airflow.providers.standard.sensors.external_task import ExternalTaskSensor\n"


def at(hour):
    return f'schedule="0 {hour} * * *", start_date=JANUARY[1], catchup=True, is_paused_upon_creation=True'


def plan(home, *args, first="2024-01-10", last="2024-01-10T23:00"):
    return json.loads(home.run("plan", *args, "--from", first, "--to", last, "-o", "json").stdout)


def task_states(run):
    return {task["task_id"]: task["state"] for task in run["tasks"]}


def test_it_shows_each_period_and_when_its_run_starts(home):
    arguments = "schedule=CronDataIntervalTimetable('@daily', 'UTC'), start_date=datetime(2019, 12, 1), catchup=True"
    write_dag(home, "d", arguments)
    runs = plan(home, first="2019-12-01", last="2019-12-06T01:00")["runs"]
    assert [(run["logical_date"][5:10], run["start_date"][5:10]) for run in runs] == [
        (f"12-0{day}", f"12-0{day + 1}") for day in range(1, 6)
    ]
    assert home.run("plan", "d", "--from", "2019-12-05", "--to", "2019-12-06T01:00").stdout.splitlines() == [
        "2019-12-05 00:00 UTC  █·······················  d  for 2019-12-04 to 2019-12-05: success in 1 min",
        "2019-12-06 00:00 UTC  ·······················█  d  for 2019-12-05 to 2019-12-06: success in 1 min",
        "Note: 'd' would first make up the runs that are due earlier; --catch-up shows them.",
        "Note: With no recorded duration, taken to last 1 min: 'd.work'.",
    ]
    late = plan(home, "--catch-up", first="2019-12-06T01:00", last="2019-12-06T01:00")["runs"]
    assert [run["start_date"] for run in late] == ["2019-12-06T01:00:00+00:00"] * 5
    assert home.lines("started") == []
    assert home.runs("d") == []


def test_it_shows_what_waits_for_what(home):
    sensor = "ExternalTaskSensor(task_id='wait', external_dag_id='source', external_task_id='load', timeout=36000, "
    write_dag(home, "source", at(3), "step('load')")
    write_dag(home, "right", at(1), f"{SENSOR}{sensor}execution_delta=timedelta(hours=-2)) >> step('report')")
    write_dag(home, "behind", at(1), f"{SENSOR}{sensor}execution_delta=timedelta(hours=22))")
    write_dag(home, "wrong", at(1), f"{SENSOR}{sensor})")

    runs = {run["dag_id"]: run for run in plan(home)["runs"]}
    assert runs["right"]["tasks"][0]["waits"] == [
        {
            "from": "2024-01-10T01:00:00+00:00",
            "to": "2024-01-10T03:01:00+00:00",
            "text": "task 'load' of DAG 'source' for 2024-01-10T03:00:00+00:00",
        }
    ]
    assert runs["behind"]["end_date"] == "2024-01-10T01:00:00+00:00"
    assert (runs["wrong"]["state"], runs["wrong"]["end_date"]) == ("failed", "2024-01-10T11:00:00+00:00")
    [run] = plan(home, "right", "--fail", "source.load")["runs"]
    assert task_states(run) == {"wait": "failed", "report": "upstream_failed"}


def test_what_if(home):
    body = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.python import BranchPythonOperator, ShortCircuitOperator
    gate = ShortCircuitOperator(task_id="gate", python_callable=bool)
    pick = BranchPythonOperator(task_id="pick", python_callable=input)
    join = EmptyOperator(task_id="join", trigger_rule="none_failed")
    gate >> pick >> [step("a", retries=1), step("b"), step("c")] >> join
    """
    write_dag(home, "d", at(0), body)

    def unsuccessful(*args):
        [run] = plan(home, "d", *args)["runs"]
        return {task: state for task, state in task_states(run).items() if state != "success"}

    assert unsuccessful() == {}
    assert unsuccessful("--branch", "pick=a,c") == {"b": "skipped"}
    assert unsuccessful("--branch", "gate=false") == dict.fromkeys(["pick", "a", "b", "c", "join"], "skipped")
    assert unsuccessful("--skip", "b", "--fail", "join") == {"b": "skipped", "join": "failed"}
    assert unsuccessful("--fail", "a") == {"a": "failed", "join": "upstream_failed"}
    text = home.run("plan", "--from", "2024-01-10", "--to", "2024-01-10", "--fail", "a", "--tasks").stdout
    assert "    'a' waits 5 min for its retry\n    failed (by --fail): 'a'\n    upstream_failed: 'join'\n" in text
    assert "did you mean 'pick'?" in home.run("plan", "--fail", "pikc", status=1).stderr
    assert "is no branch" in home.run("plan", "--branch", "a=join", status=1).stderr


def test_a_failure_holds_up_later_runs(home):
    write_dag(home, "d", at(0) + ", max_active_runs=1", "step('load', depends_on_past=True)")
    first, second = plan(home, "--fail", "load", last="2024-01-13")["runs"]
    assert (first["state"], second["state"]) == ("failed", "running")
    [wait] = second["tasks"][0]["waits"]
    assert (wait["to"], wait["text"]) == (None, "'load' of 2024-01-10 (depends_on_past)")


def test_pools_assets_and_triggers_take_part(home):
    home.run("pools", "set", "narrow", "1")
    body = """
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    both = [step("a", pool="narrow", priority_weight=9), step("b", pool="narrow", outlets=[Asset("orders")])]
    both >> TriggerDagRunOperator(task_id="call", trigger_dag_id="called", wait_for_completion=True)
    """
    write_dag(home, "d", at(0), body)
    write_dag(home, "called")
    write_dag(home, "fed", "schedule=[Asset('orders')]")
    runs = plan(home, "--duration", "600")["runs"]
    assert [(run["dag_id"], run["start_date"][11:19], run["end_date"][11:19]) for run in runs] == [
        ("d", "00:00:00", "00:30:01"),
        ("fed", "00:20:00", "00:30:00"),
        ("called", "00:20:01", "00:30:01"),
    ]
    assert runs[0]["tasks"][1]["waits"][0]["text"] == "room in pool 'narrow' (1 slot)"


def test_it_uses_recorded_durations_and_lengths(home):
    body = """
    from airflow.sdk import task
    items = task(lambda: [1, 2, 3], task_id="items")()
    task(lambda item: None, task_id="each").expand(item=items)
    """
    write_dag(home, "d", daily(1), body)
    start(home, "d")
    [real] = expect_all_succeed(home, "d")
    recorded = {row["task_id"]: row for row in home.rows("tasks", "states-for-dag-run", "d", real["run_id"])}["items"]

    answer = plan(home, first="2024-01-01", last="2024-01-02")
    items, *each = answer["runs"][0]["tasks"]
    assert [task["map_index"] for task in each] == [0, 1, 2]
    assert duration_of(items) == duration_of(recorded)
    assert answer["notes"] == []


def duration_of(task):
    return datetime.fromisoformat(task["end_date"]) - datetime.fromisoformat(task["start_date"])


def test_a_custom_timetable_is_asked_about_the_range(home):
    home.write(
        "d.py",
        """
        import pendulum
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG
        from airflow.timetables.trigger import CronTriggerTimetable

        class EvenDays(CronTriggerTimetable):
            def next_dagrun_info(self, *, last_automated_data_interval, restriction):
                info = super().next_dagrun_info(
                    last_automated_data_interval=last_automated_data_interval, restriction=restriction
                )
                if info.run_after.day % 2 == 0:
                    return info
                return self.next_dagrun_info(last_automated_data_interval=info.data_interval, restriction=restriction)

        with DAG("d", schedule=EvenDays("@daily", timezone="UTC"), start_date=pendulum.datetime(2024, 1, 1)):
            EmptyOperator(task_id="work")
        """,
    )
    assert [run["logical_date"][:10] for run in plan(home, last="2024-01-13")["runs"]] == ["2024-01-10", "2024-01-12"]
