"""Unmodified provider packages, each against a real counterpart on loopback. Run them with `./dev providers`."""

import http.server
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import home as home
from mail_kit import mail_server, serving
from operator_kit import DAY, as_named, run_dag, start, write_dag


def connect(home, conn_id, **fields):
    home.env[f"AIRFLOW_CONN_{conn_id.upper()}"] = json.dumps(fields)


@pytest.fixture
def sqlite(tmp_path):
    return {"conn_type": "sqlite", "host": str(tmp_path / "sales.db")}


@pytest.fixture
def postgres(home):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    port = home.reserve_port()
    with tempfile.TemporaryDirectory() as folder:
        # The server refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def call(program, *args):
            subprocess.run([programs / program, "-D", folder, *args], user=user, cwd=folder, check=True)

        call("initdb", "--username=billing", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")
        call("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        yield {"conn_type": "postgres", "host": "127.0.0.1", "port": port, "login": "billing", "schema": "postgres"}
        call("pg_ctl", "stop", "--mode=immediate")


class Recorder(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        # Only a trigger uses aiohttp, so this page is missing until the sensor has deferred.
        if self.path == "/later" and "aiohttp" not in self.headers["User-Agent"]:
            self.send_error(404)
        else:
            self.answer(b'{"total": 5}')

    def do_POST(self):
        self.server.posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.answer(b"ok")

    def answer(self, body):
        self.send_response(403 if self.path in self.server.refused else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def web(home):
    home.env = {name: value for name, value in home.env.items() if not name.lower().endswith("_proxy")}
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder)
    server.posts, server.refused = [], {"/refused"}
    with serving(server):
        yield server


@pytest.mark.parametrize("database, hook", [("sqlite", "SqliteHook"), ("postgres", "PostgresHook")])
def test_sql(home, request, database, hook):
    connect(home, "db", **request.getfixturevalue(database))
    home.write("sql/load.sql", "insert into sales values ('{{ ds }}', '風', {{ params.amount }})")
    body = f"""
        from airflow.hooks.{database}_hook import {hook} as Hook
        from airflow.providers.common.sql.operators import sql
        from airflow.providers.common.sql.sensors.sql import SqlSensor
        from airflow.sdk import Asset, task

        def execute(task_id, text, **arguments):
            return sql.SQLExecuteQueryOperator(task_id=task_id, sql=text, **arguments)

        def through_the_hook():
            Hook("db").insert_rows("sales", [("2024-03-06", "it's", 4)])
            return Hook("db").get_first("select item from sales where amount = 4")

        # The provider completes an asset's URI.
        assert Asset("postgres://host/db/public/sales").uri == "postgres://host:5432/db/public/sales"

        @task.sql
        def success_decorated():
            return "select '{{{{ ds }}}}'"

        success_decorated()
        load = execute("success_load", "sql/load.sql", params={{"amount": 3}})
        select = execute("select", "select * from sales where amount = 3")
        hooked = PythonOperator(task_id="hooked", python_callable=through_the_hook)
        branch = sql.BranchSQLOperator(task_id="success_branch", sql="select count(*) from sales",
                                       follow_task_ids_if_true=["success_rows"], follow_task_ids_if_false=[])
        branch >> [EmptyOperator(task_id="success_rows"), EmptyOperator(task_id="skipped_no_rows")]
        execute("success_create", "create table sales (day text, item text, amount int)") >> load >> [
            select,
            hooked,
            branch,
            SqlSensor(task_id="success_sensor", sql="select 1 from sales where amount = 4", poke_interval=0.1),
            sql.SQLValueCheckOperator(task_id="failed_check", sql="select min(amount) from sales", pass_value=9),
        ]
        report(select, hooked)
    """
    write_dag(home, "sales", body, arguments='schedule=None, default_args={"conn_id": "db"}')
    as_named(run_dag(home, "sales"))
    assert json.loads(home.lines("return_value")[0]) == {"select": [[DAY, "風", 3]], "hooked": ["it's"]}
    assert not [log for log in home.path.glob("logs/**/*.log") if "WARNING" in log.read_text()]


def test_an_operator_that_only_an_older_release_has(home, postgres):
    connect(home, "postgres_default", **postgres)
    home.env["PYTHONPATH"] = str(Path(__file__).resolve().parents[2] / "build/postgres-5")
    body = """
        from airflow.operators.postgres_operator import PostgresOperator

        report(PostgresOperator(task_id="old", sql="select '{{ ds }}'"))
    """
    write_dag(home, "old", body)
    run_dag(home, "old")
    assert json.loads(home.lines("return_value")[0]) == {"old": [[DAY]]}


def test_http(home, web):
    connect(home, "http_default", conn_type="http", host="127.0.0.1", port=web.port)
    body = """
        from airflow.providers.http.operators.http import HttpOperator
        from airflow.providers.http.sensors.http import HttpSensor

        report(
            HttpOperator(task_id="get", method="GET", endpoint="total", response_filter=lambda answer: answer.json()),
            HttpOperator(task_id="deferred", method="GET", endpoint="total", deferrable=True),
        )
        HttpOperator(task_id="success_post", endpoint="days", data='{"day": "{{ ds }}"}')
        HttpOperator(task_id="failed_refused", method="GET", endpoint="refused")
        HttpSensor(task_id="success_sensor", endpoint="total", response_check=lambda answer: answer.json()["total"])
        HttpSensor(task_id="success_by_its_trigger", endpoint="later", deferrable=True, timeout=120)
    """
    write_dag(home, "calls", body)
    as_named(run_dag(home, "calls"))
    assert json.loads(home.lines("return_value")[0]) == {"get": {"total": 5}, "deferred": '{"total": 5}'}
    assert web.posts == [("/days", {"day": DAY})]


def test_smtp(home):
    body = """
        from airflow.operators.email import EmailOperator
        from airflow.providers.smtp.notifications.smtp import send_smtp_notification

        alarm = send_smtp_notification(to="ops@x.test")
        mail = EmailOperator(task_id="success_mail", to="sales@x.test", subject="{{ ds }}", html_content="<b>done</b>")
        mail >> BashOperator(task_id="failed_work", bash_command="false", on_failure_callback=alarm)
    """
    write_dag(home, "mail", body)
    with mail_server() as server:
        extra = {"disable_ssl": True, "disable_tls": True, "from_email": "etesian@x.test"}
        connect(home, "smtp_default", conn_type="smtp", host="127.0.0.1", port=server.port, extra=extra)
        as_named(run_dag(home, "mail"))
    assert server.recipients == ["sales@x.test", "ops@x.test"]
    assert server.messages[0]["Subject"] == DAY
    assert "failed_work" in server.messages[1]["Subject"]


def test_slack_notifies_and_a_refused_notification_can_be_retried(home, web):
    for name in ("open", "refused"):
        connect(home, name, conn_type="slackwebhook", password=f"http://127.0.0.1:{web.port}/{name}")
    body = """
        from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification

        def tell(conn_id):
            return send_slack_webhook_notification(slack_webhook_conn_id=conn_id, text="{{ ti.task_id }} {{ ds }}")

        BashOperator(task_id="success_told", bash_command="true", on_success_callback=tell("open"))
        BashOperator(task_id="failed_told", bash_command="false", on_failure_callback=tell("open"))
        BashOperator(task_id="success_unheard", bash_command="true", on_success_callback=tell("refused"))
    """
    write_dag(home, "notify", body)
    start(home, "notify")
    home.run("dags", "trigger", "notify", "--logical-date", DAY)
    home.finished_runs("notify")
    as_named(home.states("notify"))

    def outcomes():
        return {row["task_id"]: row["state"] for row in home.rows("callbacks", "list")}

    home.until(lambda: outcomes() == {"success_told": "success", "failed_told": "success", "success_unheard": "failed"})
    told = sorted(post["text"] for path, post in web.posts if path == "/open")
    assert told == [f"failed_told {DAY}", f"success_told {DAY}"]
    [refusal] = home.rows("callbacks", "list", "--state", "failed")
    assert "403" in refusal["error"]
    web.refused.clear()
    home.run("callbacks", "retry", refusal["id"])
    home.until(lambda: outcomes()["success_unheard"] == "success")
