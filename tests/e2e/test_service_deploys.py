"""Changing the dags folder, or what a DAG reads, while a run is under way."""

import pytest
from service_kit import expect_all_succeed, start, started, write_dag

ONCE = 'schedule="@once"'
# The task does the deploy, so that what follows it starts before the loader has seen the change.
HIDE = "mv $AIRFLOW_HOME/dags/job.py $OUT/job.py"


def wait_until_gone(home):
    home.until(lambda: "job" not in {row["dag_id"] for row in home.rows("dags", "list")})


def test_a_task_whose_file_has_just_gone_waits_for_it_and_spends_no_try(home):
    write_dag(home, "job", ONCE, f'step("deploy", then="{HIDE}") >> step("next", label="try{{{{ti.try_number}}}}")')
    start(home)
    started(home, 1)
    wait_until_gone(home)
    (home.out / "job.py").rename(home.dags / "moved.py")
    expect_all_succeed(home, "job")
    assert home.lines("started") == ["deploy", "try1"]


def test_a_callback_whose_file_has_just_gone_is_made_when_it_is_back(home):
    body = f'step("deploy", then="{HIDE}; false", on_failure_callback=lambda _: note("alerts", "failed"))'
    write_dag(home, "job", ONCE, body)
    start(home)
    started(home, 1)
    wait_until_gone(home)
    home.finished_runs("job")
    (home.out / "job.py").rename(home.dags / "job.py")
    assert home.until(lambda: home.lines("alerts")) == ["failed"]


@pytest.mark.parametrize("stir", ["", 'note("stirred", 1); open(os.environ["OUT"] + "/stirred").read()'])
def test_a_task_that_only_the_loader_sees_fails_even_if_the_file_never_settles(home, stir):
    body = f'step("b" if "_AIRFLOW_PARSING_CONTEXT_TASK_ID" in os.environ else "shy"); {stir}'
    write_dag(home, "job", ONCE, body)
    start(home, dagbag_import_timeout=5)
    assert [run["state"] for run in home.finished_runs("job")] == ["failed"]
    assert "no longer has the task 'shy'" in home.run("tasks", "logs", "job", "shy").stdout


def test_a_rescheduled_sensor_follows_its_variable(home):
    body = """
        from airflow.providers.standard.sensors.filesystem import FileSensor
        FileSensor(task_id="wait", filepath="{{ var.value.inbox }}", mode="reschedule", poke_interval=0.1)
    """
    write_dag(home, "job", ONCE, body)
    home.run("variables", "set", "inbox", home.out / "misspelt")
    start(home, "job")
    home.until(lambda: home.runs("job") and home.states("job") == {"wait": "up_for_reschedule"})
    (home.out / "right").touch()
    home.run("variables", "set", "inbox", home.out / "right")
    expect_all_succeed(home, "job")


def test_the_result_of_a_task_that_was_mapped_after_it_ran_is_not_taken_for_no_results(home):
    body = """
        from airflow.sdk import task
        price = task(lambda item: 5, task_id="price"){}
        price >> step("gate", hold=True) >> task(lambda prices: note("sums", prices), task_id="total")(price)
    """
    write_dag(home, "job", ONCE, body.format('("a")'))
    start(home, "job")
    started(home, 1)
    write_dag(home, "job", ONCE, body.format('.expand(item=["a", "b"])') + '    step("added")')
    started(home, 2)
    (home.out / "go").touch()
    assert [run["state"] for run in home.finished_runs("job")] == ["failed"]
    assert "'price' ran before an edit mapped it" in home.run("tasks", "logs", "job", "total").stdout
