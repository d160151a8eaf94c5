"""Settings and local settings that the Python package honours, each seen by its effect."""

import base64
import dataclasses
import smtplib
import socketserver
import ssl

import pytest
from mail_kit import serving
from tls_kit import certificate

SOURCE = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.filesystem import FileSensor

with DAG("d", schedule=timedelta(days=1), start_date=datetime(2024, 1, 1)):
    BashOperator(task_id="t", bash_command="true", email="a@x.test", depends_on_past=True, sla=timedelta(hours=1))
    FileSensor(task_id="u", filepath="/x")
"""


def of_task(member):
    return lambda document: document["tasks"][0].get(member)


DEFAULTS = [
    ("AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG", "3", lambda document: document["max_active_tasks"], 3),
    ("AIRFLOW__CORE__MAX_CONSECUTIVE_FAILED_DAG_RUNS_PER_DAG", "3", lambda dag: dag["max_consecutive_failed_runs"], 3),
    ("AIRFLOW__CORE__CHECK_SLAS", "False", of_task("sla"), None),
    ("AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY", "7", of_task("retry_delay"), 7),
    ("AIRFLOW__CORE__DEFAULT_TASK_WEIGHT_RULE", "upstream", of_task("weight_rule"), "upstream"),
    ("AIRFLOW__EMAIL__DEFAULT_EMAIL_ON_FAILURE", "False", of_task("callbacks"), {"retry": ["email_on_retry"]}),
    (
        "AIRFLOW__SCHEDULER__IGNORE_FIRST_DEPENDS_ON_PAST_BY_DEFAULT",
        "False",
        of_task("ignore_first_depends_on_past"),
        None,
    ),
    ("AIRFLOW__SENSORS__DEFAULT_TIMEOUT", "9", lambda dag: dag["tasks"][1]["native"]["sensor"]["timeout"], 9),
]


@pytest.mark.parametrize(("name", "value", "read", "expected"), DEFAULTS, ids=[row[0] for row in DEFAULTS])
def test_a_default_reaches_the_engine(folder, monkeypatch, name, value, read, expected):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "2")
    assert read(folder.document(SOURCE)) != expected
    monkeypatch.setenv(name, value)
    assert read(folder.document(SOURCE)) == expected


def test_a_delta_can_have_intervals_in_dialect_3(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__ETESIAN__DIALECT", "3")
    assert type(folder.load(SOURCE).dags["d"].timetable).__name__ == "DeltaTriggerTimetable"
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_DELTA_DATA_INTERVALS", "True")
    assert type(folder.load(SOURCE).dags["d"].timetable).__name__ == "DeltaDataIntervalTimetable"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES", "shapes.*"),
        ("AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES_REGEXP", r"shapes\.P.*"),
    ],
)
def test_only_listed_classes_are_read_from_an_xcom(folder, monkeypatch, name, value):
    from etesian.runtime import serialization, xcom

    folder.write("shapes.py", "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: int")
    monkeypatch.syspath_prepend(folder.path)
    text = xcom.to_text(__import__("shapes").Point(3), {"key": "key"})
    with pytest.raises(ImportError, match="allowed_deserialization_classes"):
        serialization.loads(text)
    monkeypatch.setenv(name, value)
    assert dataclasses.asdict(serialization.loads(text)) == {"x": 3}


class Session(socketserver.StreamRequestHandler):
    """Keeps every line. It hangs up on the first `server.rude` callers, and greets none if `server.is_mute`."""

    def handle(self):
        self.server.calls += 1
        if self.server.calls <= self.server.rude:
            return
        if not self.server.is_mute:
            self.wfile.write(b"220 ready\r\n")
        replies = {b"EHLO": b"250-hello\r\n250 AUTH PLAIN", b"AUTH": b"235 in", b"QUIT": b"221 bye"}
        for line in self.rfile:
            self.server.lines.append(line.decode().strip())
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                b"".join(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write(replies.get(line[:4].upper(), b"250 fine") + b"\r\n")


@pytest.fixture
def mail(folder, monkeypatch):
    server = socketserver.TCPServer(("127.0.0.1", 0), Session)
    server.lines, server.calls, server.rude, server.is_mute = [], 0, 0, False
    with serving(server):
        monkeypatch.setenv("AIRFLOW__SMTP__SMTP_HOST", "127.0.0.1")
        monkeypatch.setenv("AIRFLOW__SMTP__SMTP_PORT", str(server.port))
        monkeypatch.setenv("AIRFLOW__SMTP__SMTP_STARTTLS", "False")
        yield server


def send():
    from etesian.runtime.email import send_email

    return send_email("a@x.test", "subject", "body")


def sender_and_login(mail):
    mail.lines.clear()
    send()
    [login] = [line.split()[-1] for line in mail.lines if line.startswith("AUTH")]
    [sender] = [line.split(":")[1] for line in mail.lines if line.lower().startswith("mail")]
    return sender, base64.b64decode(login).decode().split("\0")[1:]


def test_the_sender_and_the_login_come_from_the_settings(mail, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_USER", "ada")
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_PASSWORD", "one")
    monkeypatch.setenv("AIRFLOW__EMAIL__FROM_EMAIL", "first@x.test")
    assert sender_and_login(mail) == ("<first@x.test>", ["ada", "one"])
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_MAIL_FROM", "second@x.test")
    monkeypatch.setenv("AIRFLOW__EMAIL__EMAIL_CONN_ID", "relay")
    monkeypatch.setenv("AIRFLOW_CONN_RELAY", "smtp://bob:two@unused")
    assert sender_and_login(mail) == ("<second@x.test>", ["bob", "two"])


def test_a_server_that_hangs_up_is_called_again(mail, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_RETRY_LIMIT", "1")
    mail.rude = 3
    with pytest.raises(smtplib.SMTPServerDisconnected):
        send()
    assert mail.calls == 2
    send()
    assert (mail.calls, [line.lower() for line in mail.lines].count("data")) == (4, 1)


def test_a_mute_server_is_given_up(mail, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_RETRY_LIMIT", "0")
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_TIMEOUT", "1")
    mail.is_mute = True
    with pytest.raises(smtplib.SMTPServerDisconnected, match="timed out"):
        send()


def test_smtp_ssl_starts_with_a_handshake(mail, folder, monkeypatch):
    made, key = certificate(folder.home, "mail")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(made, key)
    monkeypatch.setattr(mail, "get_request", lambda: (tls.wrap_socket(mail.socket.accept()[0], server_side=True), ""))
    monkeypatch.setenv("SSL_CERT_FILE", made)
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_SSL", "True")
    send()
    assert "data" in [line.lower() for line in mail.lines]


def test_another_backend_sends_the_mail(folder, monkeypatch):
    folder.write("pigeon.py", "def send(to, subject, body, **options): return to, subject")
    monkeypatch.syspath_prepend(folder.path)
    monkeypatch.setenv("AIRFLOW__EMAIL__EMAIL_BACKEND", "pigeon.send")
    assert send() == ("a@x.test", "subject")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def get_dagbag_import_timeout(dag_file_path): return 90", "gives this file 90 s in place of 30 s"),
        ("def get_dagbag_import_timeout(dag_file_path): return 30", None),
        ("TIMEZONE = 'Asia/Tokyo'", "TIMEZONE in airflow_local_settings is not supported"),
        ("USE_JOB_SCHEDULE = False", "USE_JOB_SCHEDULE"),
        ("from etesian.compat.airflow.settings import TIMEZONE\nSTATE_COLORS = {}", None),
        ("__all__ = []\ndef dag_policy(dag): raise ValueError", None),
        ("def task_instance_mutation_hook(task_instance, dag_run): task_instance.queue = 'q'", None),
        ("def task_instance_mutation_hook(task_instance, dag_run): dag_run and dag_run.conf", "dag_run.conf"),
    ],
)
def test_local_settings_work_or_are_refused(folder, text, words):
    folder.write("../config/airflow_local_settings.py", text)
    imported = folder.load(SOURCE)
    assert list(imported.dags) == ([] if words else ["d"])
    assert [words in error["cause"] for error in imported.errors] == ([True] if words else [])


def test_a_retry_cannot_be_sent_to_another_queue_of_workers(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", "CeleryExecutor")
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_RETRIES", "1")
    hook = "def task_instance_mutation_hook(ti): ti.queue = f'try_{ti.try_number}'"
    folder.write("../config/airflow_local_settings.py", hook)
    assert "another queue, which is not supported" in folder.error(SOURCE)["cause"]
