"""Retry policies, a run's results, and who triggered it. tests/cpp has the rules of the pauses."""

import getpass
import json

from api_kit import Api
from service_kit import start, write_dag

POLICIES = """
    from airflow.exceptions import AirflowException, AirflowFailException
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import ExceptionRetryPolicy, RetryAction, RetryDecision, RetryPolicy, RetryRule, Variable, task

    policy = ExceptionRetryPolicy([
        RetryRule("no.such.Error", RetryAction.FAIL),
        RetryRule(PermissionError, RetryAction.FAIL, reason="locked out"),
        RetryRule(["builtins.KeyError", AirflowFailException], retry_delay=timedelta(0)),
        RetryRule(OSError, retry_delay=timedelta(days=2), reason="quota", match_subclasses=False),
        RetryRule(AirflowException, RetryAction.FAIL),
    ])

    class Own(RetryPolicy):
        def evaluate(self, exception, try_number, max_tries, context=None):
            note("asked", f"{exception!r} {try_number} {max_tries} {context['ti'].task_id}")
            return RetryDecision.fail(Variable.get("db_password")) if try_number == 2 else 1 / 0

    @task(retries=2, retry_delay=3600, retry_policy=policy)
    def t(error):
        raise error

    errors = {"fails": PermissionError, "hurries": KeyError, "fatal": AirflowFailException, "waits": OSError,
              "default": TimeoutError}
    for name, error in errors.items():
        t.override(task_id=name)([error("no")][0])
    t.override(task_id="own", retry_policy=Own(), retry_delay=0)(ValueError("no"))
    BashOperator(task_id="bash", bash_command="exit 1", retries=2, retry_policy=policy)
    ExternalTaskSensor(task_id="sensor", external_dag_id="d", external_task_id="fails", failed_states=["failed"],
                       poke_interval=0.1, retries=2, retry_policy=policy)
"""


def test_a_policy_ends_or_times_the_retries_and_why_tells_of_it(home):
    write_dag(home, "d", body=POLICIES)
    home.run("variables", "set", "db_password", "hunter-two")
    start(home, "d")
    api = Api(home)
    run = api.trigger("d", logical_date="2024-01-01T00:00:00Z")

    def tries():
        rows = api.get(f"{run}/taskInstances")["task_instances"]
        return {row["task_id"]: (row["state"], row["try_number"]) for row in rows}

    expected = dict.fromkeys(("fails", "fatal", "bash", "sensor"), ("failed", 1))
    expected |= {"hurries": ("failed", 3), "own": ("failed", 2)}
    expected |= dict.fromkeys(("waits", "default"), ("up_for_retry", 1))
    home.until(lambda: tries() == expected)
    assert home.lines("asked") == ["ValueError('no') 1 2 own", "ValueError('no') 2 2 own"]
    told = {
        "fails": "PermissionError: no; its retry policy allows no retry: locked out",
        "waits": "its retry policy retries after 2",
        "hurries": "its retry policy would retry, but no try is left",
        "own": "allows no retry: ***",
        "sensor": "Matched rule for ExternalTaskFailedError",
    }
    for task_id, words in told.items():
        assert words in home.run("why", "d", task_id).stdout
    undecided = home.run("why", "d", "default").stdout
    assert "TimeoutError: no" in undecided
    assert "retry policy" not in undecided


def test_waiting_for_a_run_gives_the_results_that_its_dag_marks(home):
    home.write(
        "d.py",
        """
        from airflow.sdk import dag, result, task

        @task
        def echo(value):
            return value

        @dag(schedule=None, is_paused_upon_creation=False)
        def d():
            result(echo.override(task_id="marked")).expand(value=[1, 2])
            added = echo.override(task_id="added")({"a": 3})
            added.operator.dag.add_result(added)
            echo.override(task_id="other")(4)
            return echo.override(task_id="returned")(5)

        d()
        """,
    )
    start(home, "d")
    api = Api(home)
    run = api.trigger("d")

    def results(**query):
        return json.loads(api.raw("GET", f"{run}/wait", interval=0.05, **query).data.splitlines()[-1]).get("results")

    assert results() == {"marked": [1, 2], "added": {"a": 3}, "returned": 5}
    assert (results(result="other"), results(result="absent")) == ({"other": 4}, None)


def test_a_run_knows_who_triggered_it_and_passes_that_on(home):
    tell = 'step("tell", label="{{ dag.dag_id }}={{ dag_run.triggering_user_name }}")'
    trigger = """
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    TriggerDagRunOperator(task_id="next", trigger_dag_id="child")
    """
    write_dag(home, "parent", body=f"{trigger}{tell}")
    write_dag(home, "child", body=tell)
    write_dag(home, "daily", 'schedule="@daily", start_date=JANUARY[1], end_date=JANUARY[1], catchup=True', tell)
    start(home, "parent", "child", "daily")
    home.finished_runs("daily")
    api = Api(home)
    api.trigger("parent")
    me = getpass.getuser()
    assert home.rows("dags", "trigger", "parent")[0]["triggering_user_name"] == me
    api.post("backfills", {"dag_id": "daily", "from_date": "2024-01-05T00:00:00Z", "to_date": "2024-01-05T00:00:00Z"})
    home.until(lambda: len(home.lines("started")) == 6)
    expected = [f"{dag_id}={user}" for dag_id in ("parent", "child") for user in ("admin", me)]
    assert sorted(home.lines("started")) == sorted([*expected, "daily=None", "daily=admin"])
    runs = api.get("dags/child/dagRuns", triggering_user_name_pattern="admin")["dag_runs"]
    assert [run["triggering_user_name"] for run in runs] == ["admin"]
