"""Secrets backends: the order of look-up, in Python, in templates and on the command line."""

import json

import pytest
from service_kit import write_dag

VAULT = """
    import os
    from airflow.secrets import BaseSecretsBackend

    class Vault(BaseSecretsBackend):
        def __init__(self, prefix):
            self.prefix = prefix

        def get_variable(self, key):
            if key == "faulty":
                raise ConnectionError("the vault is sealed")
            return {"both": f"{self.prefix}-vault", "api_token": "s3cr3t-value"}.get(key)

        def get_conn_value(self, conn_id):
            if conn_id == "fs_default":
                return '{"conn_type": "fs", "extra": {"path": "%s"}}' % os.environ["OUT"]
            return "postgres://app:vault-password@db.example:5432/sales" if conn_id == "db" else None
"""
TASKS = """
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import BaseHook, Variable

def look():
    note("python", [Variable.get(key) for key in ("both", "given", "stored", "faulty")])
    print(Variable.get("api_token"), BaseHook.get_connection("db").password)

PythonOperator(task_id="python", python_callable=look)
step("template", "{{ var.value.both }},{{ conn.db.host }}") >> FileSensor(task_id="file", filepath="started", timeout=0)
"""


@pytest.fixture
def vault(home):
    home.write("../plugins/vault.py", VAULT)
    home.env |= {
        "AIRFLOW__SECRETS__BACKEND": "vault.Vault",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": '{"prefix": "from"}',
        "AIRFLOW_VAR_BOTH": "env",
        "AIRFLOW_VAR_GIVEN": "env",
        "AIRFLOW_CONN_DB": "postgres://elsewhere",
    }
    for key in ("both", "given", "stored", "faulty"):
        home.run("variables", "set", key, "database")


def test_tasks_look_in_the_backend_then_the_environment_then_the_database(home, vault):
    write_dag(home, "job", body=TASKS)
    output = home.run("dags", "test", "job").stdout
    assert home.lines("python") == ["['from-vault', 'env', 'database', 'database']"]
    assert home.lines("started") == ["from-vault,db.example"]
    assert "*** ***" in output
    assert "the vault is sealed" in output


def test_commands_look_in_the_backend(home, vault):
    assert [home.run("variables", "get", key).stdout for key in ("both", "given")] == ["from-vault\n", "env\n"]
    assert "the vault is sealed" in home.run("variables", "get", "faulty").stderr
    [row] = home.rows("connections", "get", "db")
    assert (row["host"], row["password"]) == ("db.example", "vault-password")


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [("BACKEND", "vault.Safe", "[secrets] backend names vault.Safe"), ("BACKEND_KWARGS", "{'a'", "is not JSON")],
)
def test_a_backend_that_cannot_be_made_is_never_passed_over(home, vault, setting, value, words):
    home.env[f"AIRFLOW__SECRETS__{setting}"] = value
    assert words in home.run("variables", "get", "stored", status=1).stderr
    write_dag(home, "job", body='step("template", "{{ var.value.stored }}")')
    assert words in home.run("dags", "test", "job", status=1).stdout


@pytest.mark.parametrize(
    ("name", "variables", "connections"),
    [
        ("json", '\ufeff{"東京": "%s"}', '{"db": {"host": "h", "extra_dejson": {"a": 1}}}'),
        ("yaml", "東京: %s\r\n", "db:\r\n  host: h\r\n"),
        ("env", "# a note\r\n東京=%s\r\n", "db=postgres://h\r\n"),
    ],
)
def test_local_files_are_read_anew_when_they_change(home, name, variables, connections):
    files = {f"{kind}_file_path": str(home.out / f"{kind}.{name}") for kind in ("variables", "connections")}
    home.env["AIRFLOW__SECRETS__BACKEND"] = "airflow.secrets.local_filesystem.LocalFilesystemBackend"
    home.env["AIRFLOW__SECRETS__BACKEND_KWARGS"] = json.dumps(files)
    home.write(files["connections_file_path"], connections)
    write_dag(home, "job", body='from airflow.sdk import Variable\nstep(Variable.get("東京"))')
    for task_id in ("first", "second"):
        home.write(files["variables_file_path"], variables % task_id)
        assert home.run("tasks", "list", "job").stdout.split() == [task_id]
    assert home.rows("connections", "get", "db")[0]["host"] == "h"
