"""Several schedulers on one PostgreSQL database."""

import signal

import pytest
from service_kit import daily, expect_all_succeed, release, started, write_dag

TWO_STEPS = 'step("first", hold=True) >> step("second")'


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_standby_adopts_what_is_running(home, cluster, how):
    write_dag(home, "d", daily(1), TWO_STEPS)
    cluster.scheduler("a")
    cluster.scheduler("b", active=False)
    started(home, 1)

    cluster.signal("a", how)
    cluster.expect("b", "is running on")
    if how == signal.SIGSTOP:
        cluster.signal("a", signal.SIGCONT)
        cluster.expect("a", "Standing by")
    release(home)
    expect_all_succeed(home, "d")
    assert home.lines("events") == ["+first", "-first", "+second", "-second"]


def test_plugins_that_load_slowly_do_not_cost_the_lead(home, cluster):
    (home.path / "plugins").mkdir()
    (home.path / "plugins/slow.py").write_text("import time\ntime.sleep(3)\n")
    cluster.scheduler("a", env={"AIRFLOW__ETESIAN__FAILOVER_TIMEOUT": "2"})
    assert "idle-session timeout" not in (cluster.postgres.folder / "log").read_text()


def test_a_restart_of_the_database_fails_no_task(home, cluster):
    body = """
    def ask():
        from airflow.sdk import Variable
        note("started", "ask")
        while not os.path.exists(os.environ["OUT"] + "/go"):
            time.sleep(0.02)
        note("answers", Variable.get("colour"))
    [step("first", hold=True), PythonOperator(task_id="ask", python_callable=ask)] >> step("second")
    """
    home.run("variables", "set", "colour", "teal")
    write_dag(home, "d", daily(1), body)
    cluster.scheduler("a")
    started(home, 2)

    cluster.postgres.control("stop", "immediate")
    release(home)
    cluster.expect("a", "cannot connect to PostgreSQL")
    assert "cannot connect to PostgreSQL" in home.run("dags", "list", status=1).stderr
    cluster.postgres.control("start")
    expect_all_succeed(home, "d")
    assert sorted(home.lines("started")) == ["ask", "first", "second"]
    assert home.lines("answers") == ["teal"]


def test_tasks_on_a_machine_out_of_reach_are_retried_only_when_told(home, cluster):
    write_dag(home, "d", daily(1), 'step("first", hold=True, retries=1)')
    cluster.scheduler("a")
    started(home, 1)
    home.kill_all()
    (home.path / "etesian.scheduler").rename(home.path / "on another machine")

    cluster.scheduler("b", active=False)
    assert "1 task may still be running on" in cluster.log("b")
    release(home)
    cluster.scheduler("c", env={"AIRFLOW__ETESIAN__RETRY_UNREACHABLE_TASKS": "true"})
    expect_all_succeed(home, "d")
    assert home.lines("events") == ["+first", "+first", "-first"]


def test_our_tables_keep_to_their_schema(home, cluster):
    cluster.postgres.query("CREATE TABLE variable (key text); INSERT INTO variable VALUES ('theirs')")
    del home.env["AIRFLOW__ETESIAN__DATABASE_SCHEMA"]
    home.env["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = cluster.postgres.url.replace(":", "+psycopg2:", 1)
    home.run("variables", "set", "ours", "日本語")

    assert home.run("variables", "get", "ours").stdout == "日本語\n"
    assert cluster.postgres.query("SELECT key FROM public.variable UNION ALL SELECT key FROM etesian.variable") == [
        "theirs",
        "ours",
    ]
    assert not (home.path / "etesian.db").exists()
    refusal = home.run("variables", "list", env={"AIRFLOW__ETESIAN__DATABASE_SCHEMA": "public"}, status=1)
    assert "holds another program's tables" in refusal.stderr
