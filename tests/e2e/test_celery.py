"""Tasks on real Celery workers, with Redis and PostgreSQL."""

import json
import signal
import urllib.error
import urllib.request

import deferral_kit
import pytest
import redis
from cpp_kit import install_program
from service_kit import daily, expect_all_succeed, release, started, write_dag


def bring_up(cluster, **options):
    cluster.use_celery(**options)
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")


def root_of_wait(home, *args):
    return json.loads(home.run("why", *args, "-o", "json").stdout)["chain"][-1]


def test_tasks_run_on_the_workers_of_their_queues(home, cluster):
    body = """
    from airflow.sdk import BaseHook, Variable, task

    def complain(context):
        note("callbacks", f"{os.environ['WORKER']} {context['exception']!r}")

    @task(queue="big")
    def produce():
        print("the password is", BaseHook.get_connection("db").password)
        return {"colour": Variable.get("colour"), "size": Variable.get("size"), "padding": "é" * 2_000_000}

    @task(trigger_rule="all_done")
    def consume(value):
        note("values", f"{os.environ['WORKER']} {value['colour']} {value['size']} {len(value['padding'])}")

    @task(on_failure_callback=complain)
    def broken():
        raise KeyError("lost")

    slow = BashOperator(task_id="slow", bash_command="sleep 600", execution_timeout=timedelta(seconds=0.2))
    [broken(), slow] >> consume(produce())
    """
    write_dag(home, "d", daily(1), body)
    bring_up(cluster)
    home.run("variables", "set", "colour", "teal")
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter2secret@host/db")
    cluster.worker("plain", "-c", "2")
    home.until(lambda: root_of_wait(home, "d", "consume")["code"] == "no_worker")
    assert root_of_wait(home, "d", "consume")["text"] == "'produce' is in queue 'big', which no worker serves"

    cluster.worker("large", "-q", "big,other", "-c", "1", env={"AIRFLOW_VAR_SIZE": "XL"})
    expect_all_succeed(home, "d")
    assert home.states("d") == {"produce": "success", "consume": "success", "broken": "failed", "slow": "failed"}
    assert home.lines("values") == ["plain teal XL 2000000"]
    assert home.lines("callbacks") == ["plain KeyError('lost')"]

    cluster.signal("large", signal.SIGTERM)
    assert cluster.processes["large"].wait(timeout=30) == 0
    log = home.run("tasks", "logs", "d", "produce").stdout
    assert "Running on worker celery@large" in log
    assert "the password is ***" in log


def test_logs_are_live_and_orders_reach_a_worker(home, cluster):
    command = "echo attempt {{ ti.try_number }}; echo $$ >> $OUT/started; exec sleep 600"
    write_dag(home, "d", daily(1), f"BashOperator(task_id='work', bash_command={command!r})")
    bring_up(cluster)
    cluster.worker("w", "-c", "2")
    [first] = started(home, 1)
    home.until(lambda: "attempt 1" in home.run("tasks", "logs", "d", "work", status=None).stdout)

    schema = home.env["AIRFLOW__ETESIAN__DATABASE_SCHEMA"]
    [attempt] = cluster.postgres.query(f"SELECT id || '/claims/' || claim FROM {schema}.remote_attempt")
    url = f"{home.url}/api/v2/etesian/attempts/{attempt}/reports"
    request = urllib.request.Request(url, b'{"result": {"outcome": "success"}}', {"Authorization": "Bearer wrong"})
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

    home.run("tasks", "clear", "d", "-y")
    second = started(home, 2)[1]
    assert int(first) not in home.processes()
    home.run("tasks", "mark", "d", "work", "2024-01-01", "success")
    home.until(lambda: int(second) not in home.processes())
    expect_all_succeed(home, "d")


def test_a_message_that_is_lost_or_doubled_runs_once(home, cluster):
    write_dag(home, "d", daily(1), 'step("first", hold=True)')
    bring_up(cluster)
    broker = redis.Redis(unix_socket_path=str(cluster.redis_socket))
    home.until(lambda: broker.llen("default"))
    cluster.restart_redis()
    message = home.until(lambda: broker.lindex("default", 0))
    broker.lpush("default", message, message)

    cluster.worker("w", "-c", "3")
    started(home, 1)
    home.until(lambda: broker.llen("default") == 0)
    release(home)
    expect_all_succeed(home, "d")
    assert home.lines("events") == ["+first", "-first"]


@pytest.mark.parametrize("frozen", ["api", "w"])
def test_a_task_whose_lease_is_not_renewed_is_dead_before_it_is_retried(home, cluster, frozen):
    command = "echo $$ >> $OUT/started; until [ -e $OUT/go ]; do sleep 0.02; done"
    write_dag(home, "d", daily(1), f"BashOperator(task_id='work', bash_command={command!r}, retries=1)")
    bring_up(cluster, lease=5)
    cluster.worker("w", "-c", "2")
    [first] = started(home, 1)
    cluster.signal(frozen, signal.SIGSTOP)
    cluster.expect("scheduler", "has not been heard of")
    assert int(first) not in home.processes()
    cluster.signal(frozen, signal.SIGCONT)
    started(home, 2)
    release(home)
    expect_all_succeed(home, "d")
    assert len(home.lines("started")) == 2


def test_deferred_yaml_and_cpp_tasks_run_on_a_worker(home, cluster, tmp_path_factory):
    deferral_kit.write_dag(home, "Defer(task_id='work')", daily(1))
    home.write("y.yml", "y:\n  tasks:\n    - {task_id: work, operator: bash, bash_command: 'echo $WORKER > $OUT/yaml'}")
    install_program(home, tmp_path_factory)
    bring_up(cluster)
    cluster.worker("w", "-c", "3")
    deferral_kit.triggers_started(home, 1)
    release(home)
    for dag_id in "y", "mapping":
        home.run("dags", "unpause", dag_id)
        home.run("dags", "trigger", dag_id)
    for dag_id in "d", "y", "mapping":
        expect_all_succeed(home, dag_id)
    assert home.lines("resumed") == ["work on try 1"]
    assert deferral_kit.log_of(home, "work").count("Running on worker celery@w") == 2
    assert home.lines("yaml") == ["w"]
    logs = [log.read_text() for log in (home.path / "logs/dag_id=mapping").rglob("*.log")]
    assert logs
    assert all("Running on worker celery@w" in log for log in logs)
