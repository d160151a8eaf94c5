"""Deploys, outages and proxies fail no task on a worker, and what a task does there is what Python would do there."""

import shutil
import signal
import subprocess
import time
from datetime import datetime

from service_kit import daily, expect_all_succeed, release, started, write_dag


def bring_up(cluster, **options):
    cluster.use_celery(**options)
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")


def wait_until_sent(cluster, count):
    schema = cluster.home.env["AIRFLOW__ETESIAN__DATABASE_SCHEMA"]
    cluster.home.until(lambda: cluster.postgres.query(f"SELECT count(*) FROM {schema}.remote_attempt") == [str(count)])


def test_tasks_that_wait_through_a_deploy_run_the_new_code_on_their_first_try(home, cluster):
    body = """
    BashOperator(task_id="bash", bash_command="echo bash RELEASE {{ ti.try_number }} >> $OUT/ran")
    PythonOperator(task_id="python", python_callable=lambda ti: note("ran", f"python RELEASE {ti.try_number}"))
    """
    write_dag(home, "d", daily(1), body.replace("RELEASE", "old"))
    bring_up(cluster)
    wait_until_sent(cluster, 2)
    write_dag(home, "d", daily(1), body.replace("RELEASE", "new"))
    cluster.worker("w", "-c", "2")
    expect_all_succeed(home, "d")
    assert sorted(home.lines("ran")) == ["bash new 1", "python new 1"]


def test_tasks_wait_for_a_worker_whose_dag_file_is_missing_or_different(home, cluster, tmp_path):
    write_dag(home, "same", daily(1), "PythonOperator(task_id='work', python_callable=lambda: note('files', __file__))")
    write_dag(home, "edited", daily(1), "step('work', 'stale')")
    theirs = shutil.copytree(home.dags, tmp_path / "their dags")
    for dag_id in "edited", "new":
        write_dag(home, dag_id, daily(1), f"step('work', '{dag_id}')")
    bring_up(cluster)
    cluster.worker("w", "-c", "1", env={"AIRFLOW__CORE__DAGS_FOLDER": str(theirs)})

    expect_all_succeed(home, "same")
    assert home.lines("files") == [str(theirs / "same.py")]
    for dag_id, fault in ("edited", "differs from the scheduler's"), ("new", "is missing"):
        said = f"on worker celery@w, {theirs / dag_id}.py {fault}"
        cluster.expect("scheduler", said)
        home.until(lambda said=said, dag_id=dag_id: said in home.run("why", dag_id, "work", "-o", "json").stdout)
    assert home.lines("started") == []

    shutil.copytree(home.dags, theirs, dirs_exist_ok=True)
    for dag_id in "edited", "new":
        expect_all_succeed(home, dag_id)
    assert sorted(home.lines("started")) == ["edited", "new"]


def test_tasks_outlast_an_outage_of_the_database_the_api_server_and_the_broker(home, cluster):
    """Two minutes under the default lease, at a tenth of the scale."""
    lease = int(home.run("config", "get-value", "etesian", "worker_lease").stdout)
    body = """
    step("long", hold=True) >> step("after")
    step("short", hold=True, then="airflow variables set done yes")
    """
    write_dag(home, "d", daily(1), body)
    bring_up(cluster, lease=lease // 10)
    cluster.worker("w", "-c", "2")
    started(home, 2)
    cluster.postgres.control("stop")
    over = time.monotonic() + 12
    release(home, "short")
    cluster.restart_redis()
    time.sleep(max(0, over - time.monotonic()))
    cluster.signal("api", signal.SIGKILL)
    cluster.postgres.control("start")
    cluster.start("api", "api-server", until="http://")
    home.until(lambda: home.states("d")["short"] == "success")
    release(home)
    expect_all_succeed(home, "d")
    assert sorted(home.lines("started")) == ["after", "long", "short"]
    assert home.run("variables", "get", "done").stdout == "yes\n"


def test_everything_gets_through_nginx_as_it_comes(home, cluster, tmp_path):
    body = """
    from airflow.sdk import Variable, task

    @task
    def produce(ti):
        print(("Загрузка строки завершена" * 4 + "\\n") * 6000 + ("\\x1b" * 100 + "\\n") * 4000)
        Variable.set("large", "é" * 1_000_000)
        ti.xcom_push("pushed", "p" * 2_000_000)
        return "r" * 2_000_000

    @task
    def consume(value, ti):
        note("sizes", [len(value), len(ti.xcom_pull("produce", key="pushed")), len(Variable.get("large"))])

    consume(produce())
    """
    write_dag(home, "d", daily(1), body)
    cluster.use_celery()
    front = f"127.0.0.1:{home.reserve_port()}"
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen {front}; location / {{ proxy_pass {home.url}; }} }}"
    settings = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {server} }}"
    (tmp_path / "nginx.conf").write_text(settings)
    nginx = subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
    try:
        cluster.scheduler("scheduler")
        cluster.worker("w", "-c", "1", env={"AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://{front}"})
        cluster.expect("w", "502 Bad Gateway")
        cluster.start("api", "api-server", until="http://")
        assert home.finished_runs("d", timeout=90)[0]["state"] == "success"
    finally:
        nginx.kill()
        nginx.wait()
    assert home.lines("sizes") == ["[2000000, 2000000, 1000000]"]
    log = home.run("tasks", "logs", "d", "produce").stdout
    assert (log.count("Загрузка"), log.count("\x1b")) == (24_000, 400_000)


def test_a_try_starts_when_a_worker_takes_it(home, cluster):
    body = "PythonOperator(task_id='work', python_callable=lambda ti: note('start', ti.start_date.timestamp()))"
    write_dag(home, "d", daily(1), body)
    bring_up(cluster)
    wait_until_sent(cluster, 1)
    waited_until = time.time()
    cluster.worker("w", "-c", "1")
    [run] = expect_all_succeed(home, "d")
    [task] = home.rows("tasks", "states-for-dag-run", "d", run["run_id"])
    assert float(home.lines("start")[0]) == datetime.fromisoformat(task["start_date"]).timestamp() > waited_until
