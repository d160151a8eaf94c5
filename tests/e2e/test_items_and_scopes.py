"""Clearing and marking one item of a mapped group, and a teardown's scope, as users meet them."""

import json

from api_kit import Api, labels
from service_kit import release, start, started, write_dag

GROUP = """
from airflow.sdk import task, task_group

@task
def a(x):
    note("ran", f"a{x}")
    assert x == 0 or os.path.exists(f"{os.environ['OUT']}/mended")

@task
def b(x):
    note("ran", f"b{x}")

@task_group
def g(x):
    a(x) >> b(x)

g.expand(x=[0, 1, 2]) >> step("end")
"""

SCOPE = """
create = step("create")
work = [step("quick", then="false"), step("slow", hold=True)]
create >> work >> step("join") >> step("destroy").as_teardown(setups=create)
"""


def test_commands_and_requests_keep_to_one_item(home):
    write_dag(home, "d", body=GROUP)
    start(home, "d")
    api = Api(home)
    run = api.trigger("d")
    assert api.finished(run) == "failed"

    def ran_after(*command):
        (home.out / "ran").unlink(missing_ok=True)
        output = home.run(*command).stdout
        api.finished(run)
        return output, home.lines("ran")

    clearing = {"dag_run_id": "r", "only_failed": False, "include_downstream": True, "task_ids": [["g.a", 1]]}
    assert sorted(labels(api.post("dags/d/clearTaskInstances", clearing))) == ["end", "g.a[1]", "g.b[1]"]
    marking = {"new_state": "success", "include_downstream": True}
    assert sorted(labels(api.patch(f"{run}/taskInstances/g.a/1/dry_run", marking))) == ["end", "g.a[1]", "g.b[1]"]

    marked = ran_after("tasks", "mark", "d", "g.a", "r", "success", "--map-index", 1)
    assert marked == ("Marked g.a[1] as success\n", ["b1"])
    assert api.states(run)["g.b[2]"] == "upstream_failed"
    assert "0 to 2" in home.run("tasks", "mark", "d", "g.a", "r", "success", "--map-index", 7, status=1).stderr

    (home.out / "mended").touch()
    output, ran = ran_after("dags", "resume", "d", "r")
    assert "end, g.a[2], g.b[2]" in output
    assert ran == ["a2", "b2"]

    output, ran = ran_after("tasks", "clear", "d", "-t", "g.a", "--map-index", 0, "-d", "-y")
    assert "Cleared 3 tasks" in output
    assert ran == ["a0", "b0"]


def test_why_names_the_task_that_a_teardown_waits_for(home):
    write_dag(home, "d", body=SCOPE)
    start(home, "d")
    home.run("dags", "trigger", "d")
    started(home, 3)
    home.until(lambda: home.states("d")["join"] == "upstream_failed")
    chain = json.loads(home.run("why", "d", "destroy", "-o", "json").stdout)["chain"]
    assert [(link["task_id"], link["code"]) for link in chain] == [("destroy", "teardown_scope"), ("slow", "running")]
    release(home)
    home.finished_runs("d")
    assert home.lines("events")[-3:] == ["-slow", "+destroy", "-destroy"]


def test_a_plan_has_a_teardown_wait_for_its_scope(home):
    body = SCOPE + "work[1] >> step('slower') >> work[1].dag.get_task('join')"
    write_dag(home, "d", 'schedule="@daily", start_date=JANUARY[1]', body)
    dates = ("--from", "2024-01-10", "--to", "2024-01-10T23:00")
    (run,) = json.loads(home.run("plan", "d", "--fail", "quick", *dates, "-o", "json").stdout)["runs"]
    tasks = {task["task_id"]: task for task in run["tasks"]}
    assert tasks["join"]["end_date"] < tasks["slower"]["end_date"] == tasks["destroy"]["start_date"]


def test_in_a_plan_as_in_a_run_a_branch_skips_a_teardown_that_it_leaves_out(home):
    body = """
        from airflow.providers.standard.operators.python import BranchPythonOperator

        fork = BranchPythonOperator(task_id="fork", python_callable=lambda: "work")
        fork >> [step("work"), step("tidy").as_teardown()]
    """
    write_dag(home, "d", 'schedule="@daily", start_date=JANUARY[1]', body)
    dates = ("--from", "2024-01-10", "--to", "2024-01-10T23:00")
    (run,) = json.loads(home.run("plan", "d", "--branch", "fork=work", *dates, "-o", "json").stdout)["runs"]
    home.run("dags", "test", "d", "2024-01-05")
    expected = {"fork": "success", "work": "success", "tidy": "skipped"}
    assert {task["task_id"]: task["state"] for task in run["tasks"]} == home.states("d") == expected
