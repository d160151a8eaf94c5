"""Order and limits: what may start, and what must wait."""

import pytest
from service_kit import daily, expect_all_succeed, most_at_once, release, start, started, states, write_dag

FOUR_HELD = '[step(f"t{{n}}", hold=True, {}) for n in range(4)]'
ONE_HELD = 'step("t", hold=True, {})'


def let_the_scheduler_catch_up(home):
    """Whatever was free to start has done so by the time that a later run has ended."""
    write_dag(home, "witness", 'schedule="@once"', 'BashOperator(task_id="t", bash_command="true")')
    expect_all_succeed(home, "witness")


@pytest.mark.parametrize(
    ("arguments", "body", "settings", "runs"),
    [
        pytest.param(daily(1), FOUR_HELD.format(""), {"parallelism": 2}, 1, id="parallelism"),
        pytest.param(daily(1) + ", max_active_tasks=2", FOUR_HELD.format(""), {}, 1, id="max_active_tasks"),
        pytest.param(daily(4) + ", max_active_runs=2", ONE_HELD.format(""), {}, 4, id="max_active_runs"),
        pytest.param(daily(4), ONE_HELD.format("max_active_tis_per_dag=2"), {}, 4, id="max_active_tis_per_dag"),
        pytest.param(daily(1), FOUR_HELD.format('pool="five", pool_slots=2'), {}, 1, id="pool_slots"),
        # `concurrency` makes this dialect 2, where the limit spans the DAG's runs.
        pytest.param(daily(4) + ", concurrency=2", ONE_HELD.format(""), {}, 4, id="concurrency"),
    ],
)
def test_a_limit_is_reached_and_never_passed(home, arguments, body, settings, runs):
    home.run("pools", "set", "five", 5, "")
    write_dag(home, "limited", arguments, body)
    start(home, **settings)
    started(home, 2)
    release(home)
    expect_all_succeed(home, "limited", runs)
    assert len(home.lines("started")) == 4
    assert most_at_once(home) == 2


def test_a_full_pool_does_not_starve_another(home):
    home.run("pools", "set", "narrow", 1, "")
    crowd = '[step(f"t{n}", hold=True, pool="narrow", priority_weight=100) for n in range(200)]'
    write_dag(home, "crowd", 'schedule="@once"', crowd)
    start(home)
    started(home, 1)
    let_the_scheduler_catch_up(home)
    assert len(home.lines("started")) == 1

    home.run("pools", "set", "narrow", 3, "")
    assert len(started(home, 3)) == 3


def test_the_heaviest_task_goes_first(home):
    body = """
        step("light", priority_weight=2)
        step("heavy", priority_weight=9)
        step("gateway") >> step("behind", priority_weight=5)
    """
    write_dag(home, "weights", 'schedule="@once"', body)
    start(home, parallelism=1)
    expect_all_succeed(home, "weights")
    assert home.lines("started") == ["heavy", "gateway", "behind", "light"]


def test_wait_for_downstream_holds_a_task_until_its_last_output_was_used(home):
    body = 'step("make", "make{{ ds[-1] }}", wait_for_downstream=True) >> step("use", "use{{ ds[-1] }}", hold=True)'
    write_dag(home, "handover", daily(2), body)
    start(home)
    started(home, 2)
    let_the_scheduler_catch_up(home)
    assert home.lines("started") == ["make1", "use1"]
    release(home)
    expect_all_succeed(home, "handover", 2)


def test_a_run_that_waits_on_the_past_yields_its_place(home):
    body = """
        a, c = step("a", "a{{ ds[-1] }}"), step("c", "c{{ ds[-1] }}")
        a >> step("b", "b{{ ds[-1] }}", then="test -e $OUT/mended") >> c
    """
    write_dag(home, "past", daily(2) + ', max_active_runs=1, default_args={"depends_on_past": True}', body)
    start(home)
    home.until(lambda: "-a2" in home.lines("events"))
    assert states(home.runs("past")) == ["failed", "running"]

    (home.out / "mended").touch()
    first_day = ("--start-date", "2024-01-01", "--end-date", "2024-01-01")
    home.run("tasks", "clear", "past", "--task-regex", "b", "--downstream", *first_day, "--yes")
    home.until(lambda: states(home.runs("past")) == ["success", "success"])
    assert home.lines("started") == ["a1", "b1", "a2", "b1", "c1", "b2", "c2"]


def test_a_run_past_its_timeout_fails_and_frees_its_place(home):
    arguments = daily(2) + ", max_active_runs=1, dagrun_timeout=timedelta(seconds=2)"
    write_dag(home, "slow", arguments, 'step("work", "{{ ds }}", hold=True) >> step("after")')
    release(home, "2024-01-02")
    start(home)
    runs = home.finished_runs("slow", 2)
    assert states(runs) == ["failed", "success"]
    assert home.states("slow", runs[0]["run_id"]) == {"work": "skipped", "after": None}
