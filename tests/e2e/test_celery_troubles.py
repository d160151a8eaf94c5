"""Deploys, outages and proxies fail no task on a worker, and what a task does there is what Python would do there."""

import json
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


def test_subprocesses_reach_the_service_or_say_why_not(home, cluster, tmp_path):
    body = """
    import subprocess, sys

    def spawn():
        code = "from airflow.sdk import Variable; Variable.set('copy', Variable.get('colour') + Variable.get('size'))"
        subprocess.run([sys.executable, "-c", code], check=True)

    PythonOperator(task_id="spawn", python_callable=spawn)
    script = '''set -e
        airflow variables set made "$(airflow variables get colour) $(airflow variables get absent -d none)"
        airflow variables delete old
        airflow connections get db -o json > $OUT/connection
        airflow dags trigger other -r first -c '{"n": 1}'
        airflow dags trigger other -r second
        airflow dags trigger other -r first 2> $OUT/twice || true
        until airflow dags state other first | grep success > $OUT/state; do sleep 0.2; done
        airflow dags pause other 2> $OUT/refused || true
        airflow db migrate 2>> $OUT/refused || true'''
    BashOperator(task_id="commands", bash_command=script, env={"OUT": os.environ["OUT"]})
    BashOperator(task_id="direct", bash_command="airflow pools set made 3 ''", queue="trusted")
    """
    write_dag(home, "d", daily(1), body)
    write_dag(home, "other")
    bring_up(cluster)
    for key in "colour", "old":
        home.run("variables", "set", key, "teal")
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter2secret@host/db")
    remote = {"AIRFLOW_HOME": str(tmp_path / "remote"), "AIRFLOW__CORE__DAGS_FOLDER": str(home.dags)}
    remote |= {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": "sqlite:///airflow.db", "AIRFLOW_VAR_SIZE": "XL"}
    cluster.worker("w", "-c", "3", env=remote)
    cluster.worker("t", "-c", "1", "-q", "trusted", env={"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": cluster.postgres.url})

    expect_all_succeed(home, "d")
    assert {run["run_id"] for run in expect_all_succeed(home, "other", 2)} == {"first", "second"}
    assert json.loads(home.run("variables", "export", "-").stdout) == {
        "colour": "teal",
        "copy": "tealXL",
        "made": "teal none",
    }
    assert json.loads((home.out / "connection").read_text())[0]["password"] == "hunter2secret"
    assert "already" in home.lines("twice")[0]
    assert home.lines("state") == ['success, {"n": 1}']
    assert sum("which this Celery worker lacks" in line for line in home.lines("refused")) == 2
    assert not (tmp_path / "remote").exists()
    assert home.rows("pools", "get", "made")[0]["slots"] == "3"


def test_a_native_task_gives_what_an_import_on_its_worker_would(home, cluster, tmp_path):
    def write(dag_id, words, lines=""):
        command = f'"echo {dag_id} " + {words} + " $(basename $(readlink /proc/$PPID/exe)) >> $OUT/ran"'
        write_dag(home, dag_id, daily(1), f"{lines}\nBashOperator(task_id='work', bash_command={command})")

    home.env |= {"STAGE": "schedulers", "AIRFLOW_VAR_SIZE": "S"}
    home.run("variables", "set", "colour", "red")
    write("plain", "'same'")
    write("template", "'{{ var.value.size }}'")
    write("environment", "os.environ['STAGE']")
    write("stored", "Variable.get('colour')", "from airflow.sdk import Variable")
    trigger = "from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator as Trigger\n"
    trigger += "Trigger(task_id='t', trigger_dag_id='target', trigger_run_id=os.environ['STAGE'])"
    write_dag(home, "target")
    write_dag(home, "trigger", daily(1), trigger)
    bring_up(cluster)
    wait_until_sent(cluster, 5)
    home.run("variables", "set", "colour", "teal")
    cluster.worker("w", "-c", "2", env={"STAGE": "workers", "AIRFLOW_VAR_SIZE": "XL"})
    for dag_id in "plain", "template", "environment", "stored":
        expect_all_succeed(home, dag_id)
    assert sorted(line.split()[:2] for line in home.lines("ran")) == [
        ["environment", "workers"],
        ["plain", "same"],
        ["stored", "teal"],
        ["template", "XL"],
    ]
    assert "plain same etesian" in home.lines("ran"), "a task that nothing sets apart stays native"
    assert [run["run_id"] for run in home.finished_runs("target")] == ["workers"]


def test_a_file_sensor_looks_at_the_files_of_its_worker(home, cluster):
    """/proc/self stands for a path that is not the same on both machines."""
    body = """
    from airflow.providers.standard.sensors.filesystem import FileSensor

    FileSensor(task_id="work", filepath="/proc/self/cwd/arrived", poke_interval=0.1, timeout=60)
    """
    write_dag(home, "d", daily(1), body)
    bring_up(cluster)
    cluster.worker("w", "-c", "1", cwd=home.out)
    home.until(lambda: "Poking" in home.run("tasks", "logs", "d", "work", status=None).stdout)
    (home.out / "arrived").touch()
    expect_all_succeed(home, "d")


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


def test_a_timeout_does_not_count_a_subprocess_s_wait_for_the_api_server(home, cluster):
    body = """
    then = "airflow variables get colour >> $OUT/answers; sleep 600"
    step("native", hold=True, then=then, execution_timeout=timedelta(seconds=8))
    """
    write_dag(home, "d", daily(1), body)
    home.run("variables", "set", "colour", "teal")
    bring_up(cluster, lease=120)
    cluster.worker("w", "-c", "1")
    started(home, 1)
    cluster.signal("api", signal.SIGSTOP)
    release(home)
    time.sleep(9)
    cluster.signal("api", signal.SIGCONT)

    home.finished_runs("d")
    assert home.lines("answers") == ["teal"]
    assert "AirflowTaskTimeout" in home.run("tasks", "logs", "d", "native").stdout


def test_a_worker_that_cannot_prepare_a_task_gives_it_back(home, cluster, tmp_path):
    """The start date depends on today's date in Seoul, which a worker with no time zones cannot check."""
    text = """
    d:
      schedule: "@once"
      is_paused_upon_creation: false
      default_args: {start_date: 2 days, timezone: Asia/Seoul}
      tasks:
        - {task_id: work, operator: bash, bash_command: "echo $WORKER {{ ti.try_number }} >> $OUT/ran"}
    """
    home.write("d.yml", text)
    bring_up(cluster)
    cluster.worker("bare", "-c", "1", env={"TZDIR": str(tmp_path / "no zones")})
    cluster.expect("scheduler", "worker celery@bare cannot start a task: 'Asia/Seoul' is not a time zone")
    cluster.worker("whole", "-c", "1")
    cluster.signal("bare", signal.SIGTERM)
    expect_all_succeed(home, "d")
    assert home.lines("ran") == ["whole 1"]
