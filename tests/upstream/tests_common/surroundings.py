"""A pytest plugin for what the providers' tests take for granted: default Connections, and an SSH server."""

import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

_CONNECTIONS = {
    "aws_default": {"conn_type": "aws"},
    "azure_default": {"conn_type": "azure"},
    "databricks_default": {"conn_type": "databricks", "host": "localhost"},
    "http_default": {"conn_type": "http", "host": "https://localhost/"},
    "kubernetes_default": {"conn_type": "kubernetes"},
    "mysql_default": {"conn_type": "mysql", "host": "localhost", "login": "root", "schema": "airflow"},
    "postgres_default": {"conn_type": "postgres", "host": "localhost", "login": "postgres", "schema": "airflow"},
    "sftp_default": {
        "conn_type": "sftp",
        "host": "localhost",
        "port": 22,
        "login": "airflow",
        "extra": {"key_file": "~/.ssh/id_rsa", "no_host_key_check": True},
    },
    "spark_default": {"conn_type": "spark", "host": "yarn", "extra": {"queue": "root.default"}},
    "sqlite_default": {"conn_type": "sqlite", "host": str(Path.home() / "sqlite_default.db")},
    "ssh_default": {"conn_type": "ssh", "host": "localhost"},
    "wasb_default": {"conn_type": "wasb", "extra": {"sas_token": None}},
}


def _provider(config):
    """As in `common_sql`."""
    return config.rootpath.name.partition("providers_")[2].partition("-")[0]


@pytest.fixture(scope="session", autouse=True)
def default_connections(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if _provider(pytestconfig) == "standard":
            patch.setenv("AIRFLOW_CONN_FS_DEFAULT", json.dumps({"conn_type": "fs", "extra": {"path": "/"}}))
        elif _provider(pytestconfig):
            for conn_id, fields in _CONNECTIONS.items():
                patch.setenv(f"AIRFLOW_CONN_{conn_id.upper()}", json.dumps(fields))
        yield


@pytest.fixture(scope="session", autouse=True)
def ssh_server(pytestconfig):
    if _provider(pytestconfig) not in ("ssh", "sftp"):
        yield
        return
    command = [sys.executable, "-P", Path(__file__).with_name("ssh_server.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline() == b"ready\n"
        yield


@pytest.fixture(autouse=True)
def structlog_in_caplog(request):
    """Airflow logs through structlog, which passes `caplog` by."""
    if os.environ["UPSTREAM_SIDE"] != "airflow" or not _provider(request.config):
        return
    if "caplog" not in request.fixturenames:
        return
    import structlog

    handler = request.getfixturevalue("caplog").handler

    def copy(logger, method, event):
        level = logging.getLevelNamesMapping().get(method.upper(), logging.ERROR)
        record = {"name": getattr(logger, "name", ""), "levelno": level, "levelname": logging.getLevelName(level)}
        handler.handle(logging.makeLogRecord(record | {"msg": event["event"], "args": event.get("positional_args")}))
        return event

    # Loggers that exist already share this very list.
    processors = structlog.get_config()["processors"]
    processors.insert(0, copy)
    request.addfinalizer(lambda: copy in processors and processors.remove(copy))
