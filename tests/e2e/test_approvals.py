"""Tasks that wait for a person, answered from the command line."""

import json
import signal

import pytest
from api_kit import Api
from deferral_kit import log_of, start_run, triggerers
from operator_kit import as_named, run_dag
from service_kit import expect_all_succeed, write_dag

IMPORTS = """
        import json
        from airflow.providers.standard.operators.hitl import *
        from airflow.sdk import BaseNotifier, Param

        def show(task):
            def write(answer):
                note(task.task_id, json.dumps({**answer, "responded_at": type(answer["responded_at"]).__name__}))
            PythonOperator(task_id=f"show_{task.task_id}", python_callable=write, op_args=[task.output])
"""


def waiting(home, count):
    home.until(lambda: len(home.rows("approvals", "list")) == count)
    return {row["task_id"] + row["map_index"]: row for row in home.rows("approvals", "list")}


def refusal(home, *words):
    return home.run("approvals", "respond", "d", "r", *words, status=1).stderr


def test_answers_decide_what_runs(home):
    body = """
        class Tell(BaseNotifier):
            def notify(self, context):
                note("told", HITLOperator.generate_link_to_ui_from_context(context=context, options=["Approve"]))

        yes = ApprovalOperator(task_id="yes", subject="Ship {{ run_id }}?", notifiers=Tell())
        yes >> step("success_approved")
        no = ApprovalOperator(task_id="no", subject="?")
        no >> step("skipped_rejected") >> step("success_anyway", trigger_rule="all_done")
        all_below = ApprovalOperator(task_id="never", subject="?", ignore_downstream_trigger_rules=True)
        all_below >> step("skipped_child") >> step("skipped_grandchild", trigger_rule="all_done")
        ApprovalOperator(task_id="failed_veto", subject="?", fail_on_reject=True)
        ways = {"左, then right": "success_left"}
        options = [*ways, "success_b", "skipped_c"]
        pick = HITLBranchOperator(task_id="pick", subject="?", options=options, options_mapping=ways, multiple=True)
        pick >> [step("success_left"), step("success_b"), step("skipped_c")]
        form = {"count": Param(1, type="integer", minimum=1), "why": "because"}
        show(HITLEntryOperator(task_id="form", subject="?", params=form, assigned_users={"id": "1", "name": "ana"}))
        HITLOperator.partial(task_id="each", options=["ok"]).expand(subject=["one", "two"])
    """
    write_dag(home, "d", "schedule=None, params={'of_the_dag': 1}", IMPORTS + body)
    start_run(home, parallelism=1)
    rows = waiting(home, 8)
    home.until(lambda: list(home.states("d").values()).count("deferred") == 7)
    assert not triggerers(home)
    why = home.run("why", "d", "success_approved").stdout
    assert "a person to answer 'Ship r?'" in why
    assert "etesian approvals respond d r yes Approve" in why
    assert (rows["yes"]["subject"], rows["yes"]["options"], rows["each1"]["subject"]) == (
        "Ship r?",
        ["Approve", "Reject"],
        "two",
    )
    assert json.loads(rows["form"]["params"]) == {"count": 1, "why": "because"}
    assert home.lines("told")[0].endswith(
        "/dags/d/runs/r/tasks/yes/required_actions?_options=%5B%27Approve%27%5D&map_index=-1"
    )

    assert "choose from 'Approve', 'Reject'" in refusal(home, "yes", "Maybe")
    assert "only one option" in refusal(home, "yes", '["Approve", "Reject"]')
    assert "has asked for no answer" in refusal(home, "success_b", "OK")
    assert "answer as 'ana'" in refusal(home, "form", "OK", "--user", "bob")
    assert "count: 0 is less than the minimum" in refusal(
        home, "form", "OK", "--user", "ana", "--params", '{"count": 0}'
    )
    assert "no field 'cuont'" in refusal(home, "form", "OK", "--user", "ana", "--params", '{"cuont": 2}')
    assert "no field 'x'" in refusal(home, "yes", "Approve", "--params", '{"x": 2}')
    for words in (
        ("yes", "Approve"),
        ("no", "Reject"),
        ("never", "Reject"),
        ("failed_veto", "Reject"),
        ("pick", '["左, then right", "success_b"]'),
        ("form", "OK", "--user", "ana", "--params", '{"count": 12345678901234567890123}'),
        ("each", "ok", "--map-index", 0),
        ("each", "ok", "--map-index", 1),
    ):
        home.run("approvals", "respond", "d", "r", *words)
    assert "already answered 'Approve'" in refusal(home, "yes", "Reject")
    home.finished_runs("d")
    as_named(home.states("d"))
    assert json.loads(home.lines("form")[0]) == {
        "chosen_options": ["OK"],
        "params_input": {"count": 12345678901234567890123, "why": "because"},
        "responded_at": "datetime",
        "responded_by_user": {"id": "ana", "name": "ana"},
    }
    assert {row["state"] for row in home.rows("approvals", "list", "d", "r", "--all")} == {"answered"}
    assert len(home.lines("told")) == 1


def test_a_timeout_takes_the_defaults_or_fails(home):
    body = """
        soon = timedelta(seconds=0.2)
        choice = {"options": ["a", "b"], "defaults": "b", "params": {"n": 2}}
        show(HITLOperator(task_id="success_default", subject="?", **choice, response_timeout=soon))
        ApprovalOperator(task_id="old", subject="?", defaults="Reject", execution_timeout=soon) >> step("skipped_below")
        ApprovalOperator(task_id="failed_late", subject="?", response_timeout=soon)
    """
    write_dag(home, "d", body=IMPORTS + body)
    as_named(run_dag(home, "d"))
    answer = json.loads(home.lines("success_default")[0])
    assert (answer["chosen_options"], answer["params_input"], answer["responded_by_user"]) == (["b"], {"n": 2}, None)
    assert "HITLTimeoutError" in log_of(home, "failed_late")
    late = home.run("approvals", "respond", "d", "2024-03-05", "failed_late", "Approve", status=1)
    assert "no longer waits" in late.stderr
    assert "use `dags test`" in home.run("tasks", "test", "d", "old", status=1).stdout


def test_an_answer_needs_no_service_and_a_cleared_task_asks_again(home):
    write_dag(home, "d", body=IMPORTS + '        ApprovalOperator(task_id="ask", subject="?") >> step("ship")')
    start_run(home)
    home.until(lambda: home.states("d")["ask"] == "deferred")
    home.stop(signal.SIGKILL)
    home.run("approvals", "respond", "d", "r", "ask", "Reject")
    home.start()
    expect_all_succeed(home, "d")
    assert home.states("d")["ship"] == "skipped"
    home.run("tasks", "clear", "d", "-y")
    waiting(home, 1)
    home.run("approvals", "respond", "d", "r", "ask", "Approve")
    home.until(lambda: home.lines("started") == ["ship"])


def test_a_question_of_dags_test_is_answered_from_another_shell(home):
    write_dag(home, "d", body=IMPORTS + '        ApprovalOperator(task_id="ask", subject="?") >> step("ship")')
    test = home.spawn("dags", "test", "d")
    home.run("approvals", "respond", "d", waiting(home, 1)["ask"]["run_id"], "ask", "Approve")
    assert test.wait(60) == 0
    assert home.lines("started") == ["ship"]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ('HITLOperator(task_id="t", subject="?", options=[])', "one or more strings"),
        ('HITLOperator(task_id="t", subject="?", options=["a"], defaults="b")', "not one of its options"),
        ('HITLOperator(task_id="t", subject="?", options=["a", "b"], defaults=["a", "b"])', "multiple=True"),
        ('ApprovalOperator(task_id="t", subject="?", options=["a"])', "takes no 'options'"),
    ],
)
def test_a_question_that_cannot_work_is_an_import_error(home, task, cause):
    write_dag(home, "d", body=f"{IMPORTS}        {task}")
    assert cause in home.run("dags", "test", "d", status=1).stderr


def test_questions_are_listed_and_answered_over_http(home):
    body = """
        form = {"count": Param(1, type="integer")}
        show(HITLEntryOperator(task_id="form", subject="How many?", body="**For** {{ run_id }}", params=form))
        ApprovalOperator(task_id="theirs", subject="Ship?", assigned_users=[{"id": "ana", "name": "Ana"}])
    """
    write_dag(home, "d", body=IMPORTS + body)
    start_run(home)
    admin = Api(home)
    for name, role in (("ana", "User"), ("vic", "Viewer")):
        admin.post("etesian/users", {"username": name, "password": "a long password", "role": role})
    ana, viewer = Api(home, "ana", "a long password"), Api(home, "vic", "a long password")
    form, theirs = (f"dags/d/dagRuns/r/taskInstances/{task}/-1/hitlDetails" for task in ("form", "theirs"))

    def found(**query):
        details = viewer.get("dags/~/dagRuns/~/hitlDetails", **query)["hitl_details"]
        return [detail["task_instance"]["task_id"] for detail in details]

    home.until(lambda: found(state="deferred", response_received="false", order_by="-subject") == ["theirs", "form"])
    assert found(subject_search="many") == found(body_search="for** r") == found(task_id_pattern="or") == ["form"]
    count = {"value": 1, "description": None, "schema": {"type": "integer"}, "source": "task"}
    assert viewer.get(form)["params"] == {"count": count}
    viewer.get(form.replace("/form/", "/show_form/"), status=404)
    viewer.patch(form, {"chosen_options": ["OK"]}, status=403)
    admin.patch(theirs, {"chosen_options": ["Approve"]}, status=403)
    ana.patch(theirs, {"chosen_options": ["Maybe"]}, status=400)
    ana.patch(form, {"chosen_options": ["OK"], "params_input": {"count": "two"}}, status=400)
    assert ana.patch(theirs, {"chosen_options": ["Approve"]})["responded_by"] == {"id": "ana", "name": "ana"}
    ana.patch(theirs, {"chosen_options": ["Reject"]}, status=409)
    assert found(responded_by_user_name="ana") == found(response_received="true") == ["theirs"]
    admin.patch(form, {"chosen_options": ["OK"], "params_input": {"count": 2}})
    expect_all_succeed(home, "d")
    assert json.loads(home.lines("form")[0])["params_input"] == viewer.get(form)["params_input"] == {"count": 2}
