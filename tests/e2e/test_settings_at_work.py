"""Settings that the engine honours, each seen by its effect. test_settings.py checks that none lacks a test."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import ssl
import stat
import subprocess
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest
from api_kit import Api, admin_password, send
from mail_kit import mail_server
from service_kit import start, write_dag
from tls_kit import certificate

SESSION = "/api/v2/etesian/session"


def test_logs_have_the_names_and_permissions_that_are_set(home):
    logs = home.out / "logs"
    mapped = "{% if ti.map_index >= 0 %}-{{ ti.map_index }}{% endif %}"
    home.env |= {
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(logs),
        "AIRFLOW__LOGGING__LOG_FILENAME_TEMPLATE": "{{ ti.dag_id }}/{{ ti.run_id }}/{{ ti.task_id }}"
        + mapped
        + ".{{ try_number }}.txt",
        "AIRFLOW__LOGGING__FILE_TASK_HANDLER_NEW_FILE_PERMISSIONS": "0o620",
        "AIRFLOW__LOGGING__FILE_TASK_HANDLER_NEW_FOLDER_PERMISSIONS": "0o730",
    }
    body = """
    BashOperator(task_id="one", bash_command="echo $((6 * 7))")
    BashOperator.partial(task_id="many").expand(bash_command=["true"])
    """
    write_dag(home, "d", body=body)
    start(home, "d")
    home.run("dags", "trigger", "d", "-r", "r")
    home.finished_runs("d")
    modes = {str(path.relative_to(logs)): stat.S_IMODE(path.stat().st_mode) for path in logs.rglob("*")}
    assert modes == {"d": 0o730, "d/r": 0o730, "d/r/one.1.txt": 0o620, "d/r/many-0.1.txt": 0o620}
    assert "42" in home.run("tasks", "logs", "d", "one", "r").stdout
    for _ in range(2):
        home.run("dags", "test", "d", "2024-01-01")
    [tested] = logs.glob("d/manual*/one.1.txt")
    assert tested.read_text().splitlines().count("42") == 1


def test_a_log_from_before_the_template_is_still_found(home):
    write_dag(home, "d", body="BashOperator(task_id='t', bash_command='echo $((6 * 7))')")
    home.run("dags", "test", "d", "2024-01-01")
    names = "/".join(f"{{{{ ti.{name} }}}}" for name in ("dag_id", "run_id", "task_id", "map_index", "try_number"))
    home.env["AIRFLOW__LOGGING__LOG_FILENAME_TEMPLATE"] = names
    assert "42" in home.run("tasks", "logs", "d", "t", "2024-01-01").stdout.splitlines()


def test_what_a_task_logs_and_what_is_masked(home):
    body = """
    def talk():
        import logging
        from airflow.sdk import Variable
        logging.getLogger("quiet").info("said by quiet")
        logging.getLogger("loud").debug("said by loud")
        print("seen:", *map(Variable.get, ["door_pin", "door_password", "api_token"]))

    PythonOperator(task_id="t", python_callable=talk)
    """
    write_dag(home, "d", body=body)
    home.env |= {"AIRFLOW_VAR_DOOR_PIN": "97531", "AIRFLOW_VAR_DOOR_PASSWORD": "qzx", "AIRFLOW_VAR_API_TOKEN": "longer"}

    def said(**env):
        lines = home.run("tasks", "test", "d", "t", env=env).stdout.splitlines()
        return [line.partition(mark)[2] for line in lines for mark in ("said by ", "seen: ") if mark in line]

    assert said() == ["quiet", "97531 qzx ***"]
    assert said(
        AIRFLOW__LOGGING__LOGGING_LEVEL="WARNING",
        AIRFLOW__LOGGING__NAMESPACE_LEVELS="other=ERROR, loud=debug",
        AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES="pin",
        AIRFLOW__LOGGING__MIN_LENGTH_MASKED_SECRET="3",
    ) == ["loud", "*** *** ***"]
    assert said(AIRFLOW__CORE__HIDE_SENSITIVE_VAR_CONN_FIELDS="False") == ["quiet", "97531 qzx longer"]


def test_what_a_task_is_given(home):
    (home.out / "ours.py").write_text(
        "from airflow.secrets import BaseSecretsBackend\n"
        "class Backend(BaseSecretsBackend):\n"
        "    def __init__(self, answer): self.answer = answer\n"
        "    def get_variable(self, key): return self.answer\n"
        "def host(): return 'named-by-us'\n"
    )
    body = """
    def look(ti, params):
        from airflow.sdk import Variable
        from airflow.utils.net import get_hostname
        note("seen", f"{params['size']} {Variable.get('any')} {ti.hostname} {get_hostname()}")

    PythonOperator(task_id="t", python_callable=look)
    """
    write_dag(home, "d", "schedule=None, params={'size': 1}", body)
    home.env |= {
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(home.out),
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "ours.host",
        "AIRFLOW__CORE__DAG_RUN_CONF_OVERRIDES_PARAMS": "False",
        "AIRFLOW__WORKERS__SECRETS_BACKEND": "ours.Backend",
        "AIRFLOW__WORKERS__SECRETS_BACKEND_KWARGS": '{"answer": "yes"}',
    }
    home.run("dags", "test", "d", "--conf", '{"size": 2}')
    assert home.lines("seen") == ["1 yes named-by-us named-by-us"]


def test_a_capped_back_off_and_a_mail_from_a_template(home):
    arguments = "retries=1, retry_delay=timedelta(hours=1), retry_exponential_backoff=True, email_on_retry=False"
    write_dag(home, "d", body=f"step('t', then='false', email='a@x.test', {arguments})")
    (home.out / "body.html").write_text("try {{ try_number }} failed")
    with mail_server() as server:
        home.env |= {
            "AIRFLOW__CORE__MAX_TASK_RETRY_DELAY": "0",
            "AIRFLOW__EMAIL__HTML_CONTENT_TEMPLATE": str(home.out / "body.html"),
            "AIRFLOW__SMTP__SMTP_HOST": "127.0.0.1",
            "AIRFLOW__SMTP__SMTP_PORT": str(server.port),
            "AIRFLOW__SMTP__SMTP_STARTTLS": "False",
        }
        home.run("dags", "test", "d", status=1)
    assert [message.get_body().get_content().strip() for message in server.messages] == ["try 2 failed"]


def test_which_files_load_and_how_many_at_once(home):
    home.write("maker.py", "import importlib\ndef make(name): return importlib.import_module('air' + 'flow').DAG(name)")
    for name in "abc":
        text = f"""
        import os, time, maker
        open(os.environ["OUT"] + "/{name}", "w").close()
        while len(os.listdir(os.environ["OUT"])) < 3:
            time.sleep(0.02)
        made = maker.make("{name}")
        """
        home.write(f"{name}.py", text)
    assert home.rows("dags", "list") == []
    home.env |= {"AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": "False", "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "3"}
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["a", "b", "c"]


def test_unit_test_mode_leaves_the_file_unread(home):
    (home.path / "airflow.cfg").write_text("[core]\nparallelism = 3")
    asked = "config", "get-value", "core", "parallelism"
    assert home.run(*asked).stdout == "3\n"
    assert home.run(*asked, env={"AIRFLOW__CORE__UNIT_TEST_MODE": "True"}).stdout == "32\n"


def test_cpp_files_are_compiled_into_the_cache_that_is_set(home):
    # An installation of its own, with a library that is only hashed.
    for folder in ("bin", "lib"):
        (home.out / folder).mkdir()
    home.cli = shutil.copy(home.cli, home.out / "bin")
    (home.out / "lib/libetesian.a").write_text("unused")
    compiler = home.out / "compiler"
    compiler.write_text('#!/bin/sh\necho "$@" >> "$OUT/arguments"\nexit 1\n')
    compiler.chmod(0o755)
    home.write("d.cpp", "#include <etesian/etesian.hpp>\nint main() {}")
    cache = home.out / "cache"
    home.run("dags", "list", env={"AIRFLOW__ETESIAN__CXX": str(compiler), "AIRFLOW__ETESIAN__CPP_CACHE": str(cache)})
    assert str(cache) in " ".join(home.lines("arguments"))


def test_the_limits_of_the_service(home):
    body = """
    def work(text):
        note("interpreter", os.getppid())

    PythonOperator(task_id="t", python_callable=work, op_args=["x" * 500], on_success_callback=lambda _: time.sleep(99))
    for number in range(4):
        BashOperator(task_id=f"b{number}", bash_command="true")
    """
    write_dag(home, "d", body=body)
    home.env |= {
        "AIRFLOW__CORE__DEFAULT_POOL_TASK_SLOT_COUNT": "7",
        "AIRFLOW__CORE__MAX_TEMPLATED_FIELD_LENGTH": "100",
        "AIRFLOW__ETESIAN__CALLBACK_TIMEOUT": "0.2",
        "AIRFLOW__ETESIAN__IDLE_INTERPRETER_TIMEOUT": "0.2",
        "AIRFLOW__API__PAGE_SIZE": "2",
        "AIRFLOW__API__MAXIMUM_PAGE_LIMIT": "3",
    }
    home.start()
    api = Api(home)
    run = api.trigger("d")
    assert api.finished(run) == "success"
    assert api.get("pools/default_pool")["slots"] == 7
    pages = [api.get(f"{run}/taskInstances", **query)["task_instances"] for query in ({}, {"limit": 50})]
    assert [len(page) for page in pages] == [2, 3]
    assert 0 < json.dumps(api.get(f"{run}/taskInstances/t")["rendered_fields"]).count("x") <= 110
    home.until(lambda: [row["state"] for row in home.rows("callbacks", "list")] == ["failed"])
    home.until(lambda: not Path("/proc", home.lines("interpreter")[0]).exists())


@pytest.mark.sqlite_only
def test_a_silent_scheduler_is_unhealthy_after_the_threshold(home):
    def status():
        return json.loads(send(home.url, "GET", "/api/v2/monitor/health").data)["scheduler"]["status"]

    port = home.reserve_port()
    home.url = f"http://127.0.0.1:{port}"
    home.env["AIRFLOW__SCHEDULER__SCHEDULER_HEALTH_CHECK_THRESHOLD"] = "600"
    with home.spawn("api-server", "-p", port, stdout=subprocess.PIPE).stdout as output:
        assert b"http://" in output.readline()
        scheduler = home.spawn("scheduler", stdout=subprocess.DEVNULL)
        home.until(lambda: status() == "healthy")
        scheduler.send_signal(signal.SIGSTOP)
        os.waitpid(scheduler.pid, os.WUNTRACED)
        for silence, expected in ((300, "healthy"), (900, "unhealthy")):
            os.utime(home.path / "etesian.scheduler/pulse", (time.time() - silence,) * 2)
            assert status() == expected


@pytest.mark.parametrize(
    ("env", "seconds", "attributes"),
    [
        ({}, 86400, "SameSite=Lax"),
        (
            {
                "AIRFLOW__FAB__SESSION_LIFETIME_MINUTES": "10",
                "AIRFLOW__FAB__COOKIE_SECURE": "True",
                "AIRFLOW__FAB__COOKIE_SAMESITE": "Strict",
            },
            600,
            "SameSite=Strict; Secure",
        ),
        ({"AIRFLOW__FAB__SESSION_MAX_LIFETIME_MINUTES": "5"}, 300, "SameSite=Lax"),
        ({"AIRFLOW__WEBSERVER__SESSION_LIFETIME_MINUTES": "20"}, 1200, "SameSite=Lax"),
    ],
)
def test_a_browsers_session(home, env, seconds, attributes):
    home.start(env)
    before = datetime.now(timezone.utc).timestamp()
    reply = send(home.url, "POST", SESSION, {"username": "admin", "password": admin_password(home)})
    assert reply.headers["Set-Cookie"].endswith(f"Max-Age={seconds}; HttpOnly; {attributes}")
    expiry = datetime.fromisoformat(json.loads(reply.data)["expires_at"].replace("Z", "+00:00")).timestamp()
    assert before - 1 <= expiry - seconds <= datetime.now(timezone.utc).timestamp()


def require_client_certificates(home):
    """Returns the server's certificate, and a client's with its key."""
    server, server_key = certificate(home.out, "server")
    client = certificate(home.out, "client")
    (home.out / "both.pem").write_text(Path(server).read_text() + Path(client[0]).read_text())
    home.env |= {
        "AIRFLOW__API__SSL_CERT": server,
        "AIRFLOW__API__SSL_KEY": server_key,
        "AIRFLOW__API__SSL_CA_FILE": str(home.out / "both.pem"),
        "AIRFLOW__API__SSL_CERT_REQS": "required",
    }
    return server, client


@pytest.mark.parametrize(("asked", "admitted"), [("required", ["client"]), ("optional", ["client", "nobody"])])
def test_the_server_checks_clients_certificates(home, asked, admitted):
    server, client = require_client_certificates(home)
    home.env["AIRFLOW__API__SSL_CERT_REQS"] = asked
    port = home.reserve_port()
    assert "ssl_ca_file" in home.run("api-server", "-p", port, env={"AIRFLOW__API__SSL_CA_FILE": ""}, status=1).stderr

    def is_admitted(identity):
        context = ssl.create_default_context(cafile=server)
        if identity:
            context.load_cert_chain(*identity)
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=context)
        with contextlib.suppress(OSError), contextlib.closing(connection):
            connection.request("GET", "/api/v2/monitor/health")
            return connection.getresponse().status == 200
        return False

    with home.spawn("api-server", "-p", port, stdout=subprocess.PIPE).stdout as output:
        assert b"https://" in output.readline()
        identities = {"client": client, "nobody": None, "stranger": certificate(home.out, "stranger")}
        assert [name for name, identity in identities.items() if is_admitted(identity)] == admitted


@contextlib.contextmanager
def redis_server(home, *arguments):
    log = home.out / f"redis-{len(os.listdir(home.out))}.log"
    command = ["redis-server", *map(str, arguments), "--bind", "127.0.0.1", "--logfile", log, "--dir", home.out]
    with subprocess.Popen(command) as process:
        try:
            home.until(lambda: log.exists() and any(word in log.read_text() for word in ("Ready to", "+monitor")))
            yield
        finally:
            process.kill()


def run_on_a_worker(home, cluster, body="step('t')", worker_env=None):
    write_dag(home, "d", body=body)
    cluster.start("api", "api-server", until="://")
    cluster.scheduler("scheduler")
    cluster.worker("worker", env=worker_env)
    home.run("dags", "trigger", "d")
    return home.finished_runs("d", timeout=60)[0]["state"]


def test_a_worker_shows_its_certificate_to_the_broker_and_the_server(home, cluster):
    cluster.use_celery()
    server, (client, client_key) = require_client_certificates(home)
    port = home.reserve_port()
    home.env |= {
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": home.url.replace("http:", "https:"),
        "AIRFLOW__API__CLIENT_SSL_CERT": client,
        "AIRFLOW__API__CLIENT_SSL_KEY": client_key,
        "AIRFLOW__API__CLIENT_USE_PUBLIC_CERTS": "False",
        "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1:{port}/0",
        "AIRFLOW__CELERY__SSL_ACTIVE": "True",
        "AIRFLOW__CELERY__SSL_MUTUAL_TLS": "True",
        "AIRFLOW__CELERY__SSL_CACERT": server,
    }
    assert "ssl_mutual_tls" in home.run("celery", "worker", status=1).stderr
    home.env |= {"AIRFLOW__CELERY__SSL_CERT": client, "AIRFLOW__CELERY__SSL_KEY": client_key}
    keys = "--tls-cert-file", server, "--tls-key-file", home.env["AIRFLOW__API__SSL_KEY"], "--tls-ca-cert-file", client
    with redis_server(home, "--port", 0, "--tls-port", port, *keys):
        assert run_on_a_worker(home, cluster, worker_env={"AIRFLOW__API__SSL_CERT": ""}) == "success"


def test_one_slot_behind_a_sentinel_with_a_password(home, cluster):
    cluster.use_celery()
    master, sentinel = home.reserve_port(), home.reserve_port()
    rules = home.out / "sentinel.conf"
    rules.write_text(f"port {sentinel}\nrequirepass opens\nsentinel monitor main 127.0.0.1 {master} 1\n")
    home.env |= {
        "AIRFLOW__CELERY__BROKER_URL": f"sentinel://127.0.0.1:{sentinel}",
        "AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__MASTER_NAME": "main",
        "AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__SENTINEL_KWARGS": '{"password": "opens"}',
        "AIRFLOW__CELERY__WORKER_CONCURRENCY": "1",
    }
    body = "[step(name, then='mkdir $OUT/busy && sleep 0.3 && rmdir $OUT/busy') for name in 'abc']"
    with redis_server(home, "--port", master), redis_server(home, rules, "--sentinel"):
        assert run_on_a_worker(home, cluster, body) == "success"
