"""SLAs and deadlines, through the real service. tests/cpp/store/call_stories_test.cpp has the rules' corners."""

import json
from datetime import datetime, timezone

from mail_kit import mail_server
from service_kit import expect_all_succeed, release, start, write_dag

SLA_DAG = """
    import os
    from datetime import datetime, timedelta, timezone
    from airflow import DAG
    from airflow.operators.bash import BashOperator
    from airflow.timetables.events import EventsTimetable

    def report(dag, task_list, blocking_task_list, slas, blocking_tis):
        late, blocking = [miss.task_id for miss in slas], sorted(ti.task.task_id for ti in blocking_tis)
        with open(os.environ["OUT"] + "/missed", "a") as file:
            print(dag.dag_id, late, blocking, task_list, file=file)

    FIRST = datetime(2024, 1, 1, tzinfo=timezone.utc)
    with DAG("d", timetable=EventsTimetable([FIRST, {more}]), start_date=FIRST, sla_miss_callback=report,
             is_paused_upon_creation=False):
        wait = "{{{{ 'true' if ds == '2024-01-01' else 'until [ -e $OUT/go ]; do sleep 0.05; done' }}}}"
        slow = BashOperator(task_id="slow", sla=timedelta(seconds=0.2), email="ops@example.com", bash_command=wait)
        slow >> BashOperator(task_id="relaxed", sla=timedelta(days=1), bash_command="true")
"""

ALERTS = """
    import json, os
    from airflow.sdk import BaseNotifier

    def note(text):
        with open(os.environ["OUT"] + "/late", "a") as file:
            print(text, file=file)

    async def alert(context, team):
        note(json.dumps([team, context["dag_run"]["dag_id"], context["deadline"]["deadline_time"].isoformat()]))

    class Pager(BaseNotifier):
        template_fields = ["text"]

        def __init__(self, text, **kwargs):
            super().__init__(**kwargs)
            self.text = text

        async def async_notify(self, context):
            note(json.dumps([self.text]))
"""


def test_a_missed_sla_is_called_back_and_mailed_once(home):
    with mail_server() as server:
        smtp = {"HOST": "127.0.0.1", "PORT": str(server.port), "STARTTLS": "False"}
        home.env |= {f"AIRFLOW__SMTP__SMTP_{name}": value for name, value in smtp.items()}
        home.write("d.py", SLA_DAG.format(more=""))
        start(home, "d")
        expect_all_succeed(home, "d")
        now = datetime.now(timezone.utc).isoformat()
        home.write("d.py", SLA_DAG.format(more=f"datetime.fromisoformat({now!r})"))
        home.until(lambda: len(home.rows("callbacks", "list", "d", "--state", "success")) == 2)
        home.stop()
        home.start()
        release(home)
        expect_all_succeed(home, "d", 2)
    assert home.lines("missed") == [f"d ['slow'] ['relaxed', 'slow'] slow on {now}"]
    assert [message["Subject"] for message in server.messages] == ["[airflow] SLA miss on DAG=d"]
    assert server.recipients == ["ops@example.com"]
    assert len(home.rows("callbacks", "list", "d")) == 2


def test_a_deadline_calls_back_only_for_a_late_run(home):
    home.write("alerts.py", ALERTS)
    deadlines = """
    import alerts
    from airflow.sdk.definitions.deadline import AsyncCallback, DeadlineAlert, DeadlineReference as Reference
    pager = AsyncCallback(alerts.Pager, {"text": "{{ dag_run.dag_id }}"})
    step("work", hold=True).dag.deadline = [
        DeadlineAlert(Reference.DAGRUN_LOGICAL_DATE, timedelta(hours=1), AsyncCallback(alerts.alert, {"team": "a"})),
        DeadlineAlert(Reference.DAGRUN_QUEUED_AT, timedelta(days=1), AsyncCallback("alerts.alert", {"team": "b"})),
        DeadlineAlert(Reference.FIXED_DATETIME(JANUARY[3]), timedelta(), pager),
    ]
    """
    write_dag(home, "job", body=deadlines)
    home.run("dags", "trigger", "job", "--logical-date", "2024-01-01")
    start(home, "job")
    home.until(lambda: len(home.lines("late")) == 2)
    release(home)
    expect_all_succeed(home, "job")
    assert sorted(map(json.loads, home.lines("late"))) == [["a", "job", "2024-01-01T01:00:00+00:00"], ["job"]]
    assert {row["event"] for row in home.rows("callbacks", "list", "job")} == {"deadline"}


def test_a_deadline_can_come_from_a_variable_past_runs_or_users_code(home):
    deadlines = """
    from airflow.sdk import BaseDeadlineReference, DeadlineAlert, SyncCallback, deadline_reference
    from airflow.sdk.definitions.deadline import DeadlineReference as Reference, VariableInterval

    @deadline_reference
    class Closing(BaseDeadlineReference):
        required_kwargs = {"run_id"}

        def _evaluate_with(self, *, session, **kwargs):
            return JANUARY[5] if kwargs == {"run_id": "first"} else None

    grace = VariableInterval("grace")

    def tell(context, name):
        due = context["deadline"]["deadline_time"]
        note("late", f"{context['dag_run']['dag_run_id']} {name} {due if due.year == 2024 else ''}")

    step("work", then="test {{ run_id }} = first").dag.deadline = [
        DeadlineAlert(Reference.Closing, timedelta(hours=1), SyncCallback(tell, {"name": "own"})),
        DeadlineAlert(Reference.DAGRUN_LOGICAL_DATE, grace, SyncCallback(tell, {"name": "variable"})),
        DeadlineAlert(Reference.AVERAGE_RUNTIME(3, 1), timedelta(days=-1), SyncCallback(tell, {"name": "average"})),
    ]
    """
    write_dag(home, "job", body=deadlines)
    start(home, "job")
    for run_id, day, grace, calls in ("first", 1, 60, 5), ("second", 2, 120, 10):
        home.run("variables", "set", "grace", grace)
        home.run("dags", "trigger", "job", "--run-id", run_id, "--logical-date", f"2024-01-0{day}")
        home.finished_runs("job", day)
        home.until(
            lambda calls=calls: [row["state"] for row in home.rows("callbacks", "list", "job")] == ["success"] * calls
        )
    assert sorted(home.lines("late")) == [
        "first own 2024-01-05 01:00:00+00:00",
        "first variable 2024-01-01 00:01:00+00:00",
        "second average ",
        "second variable 2024-01-02 00:02:00+00:00",
    ]
