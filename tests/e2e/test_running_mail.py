"""email_on_failure and email_on_retry, against a mail server on loopback."""

import pytest
from mail_kit import mail_server

DAG = """
    from airflow import DAG
    from airflow.models import Variable
    from airflow.operators.bash import BashOperator
    from airflow.operators.python import PythonOperator

    def fails():
        raise ValueError("<bad> login " + Variable.get("db_password"))

    with DAG("d", default_args={"email": "ops@example.com", "retries": 1, "retry_delay": 0}):
        PythonOperator(task_id="python", python_callable=fails)
        BashOperator(task_id="bash", bash_command="exit 3", email_on_retry=False)
        BashOperator(task_id="passes", bash_command="true")
"""


@pytest.fixture
def server(home):
    with mail_server() as server:
        smtp = {"HOST": "127.0.0.1", "PORT": str(server.port), "STARTTLS": "False"}
        home.env |= {f"AIRFLOW__SMTP__SMTP_{name}": value for name, value in smtp.items()}
        home.env["AIRFLOW_VAR_DB_PASSWORD"] = "hunter2-xyz"
        home.write("d.py", DAG)
        yield server


def test_failures_and_retries_are_mailed_without_secrets(home, server):
    home.run("dags", "test", "d", status=1)
    subjects = sorted((words[3], words[-1]) for words in (each["Subject"].split() for each in server.messages))
    assert subjects == [("d.bash", "[failed]>"), ("d.python", "[failed]>"), ("d.python", "[up_for_retry]>")]
    assert server.recipients == ["ops@example.com"] * 3
    assert sum("&lt;bad&gt; login ***" in each.get_body().get_content() for each in server.messages) == 2


def test_settings_change_the_text_and_the_default(home, server):
    subject = home.write("subject.txt", "{{ ti.task_id }} failed on try {{ try_number }}")
    settings = {"AIRFLOW__EMAIL__SUBJECT_TEMPLATE": str(subject), "AIRFLOW__EMAIL__DEFAULT_EMAIL_ON_RETRY": "False"}
    home.run("dags", "test", "d", status=1, env=settings)
    assert sorted(each["Subject"] for each in server.messages) == ["bash failed on try 2", "python failed on try 2"]


def test_a_mail_that_cannot_be_sent_shows_as_a_failed_callback(home, server):
    # The server offers no STARTTLS.
    home.run("dags", "test", "d", status=1, env={"AIRFLOW__SMTP__SMTP_STARTTLS": "True"})
    failed = home.rows("callbacks", "list", "d", "--state", "failed")
    assert sorted(row["name"] for row in failed) == ["email_on_failure", "email_on_failure", "email_on_retry"]
    assert all("STARTTLS" in row["error"] for row in failed)
