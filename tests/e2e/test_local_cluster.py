"""The script behind `./dev cluster`."""

import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from service_kit import daily, expect_all_succeed, write_dag

SCRIPT = Path(__file__).resolve().parents[2] / "packaging/local-cluster"


@pytest.fixture
def folder():
    """Outside pytest's own, which PostgreSQL's user cannot enter."""
    path = Path(tempfile.mkdtemp(prefix="cluster-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.mark.sqlite_only
def test_one_command_brings_up_every_part_and_takes_it_down(home, folder):
    write_dag(home, "d", daily(1))
    port = home.reserve_port()
    home.path = folder / "home"
    home.env |= {
        "AIRFLOW_HOME": str(home.path),
        "AIRFLOW__CORE__DAGS_FOLDER": str(home.dags),
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{port}",
        "no_proxy": "*",
    }
    with home.service_log.open("wb") as log:
        script = subprocess.Popen([SCRIPT, home.cli, folder], env=home.env, stdout=log, stderr=log)
    try:
        signs = ["Standing by", "The scheduler is running", "worker1 is ready", "worker2 is ready"]
        home.until(lambda: all(sign in home.service_log.read_text() for sign in signs), timeout=60)
        expect_all_succeed(home, "d")
        assert "Running on worker celery@worker" in home.run("tasks", "logs", "d", "work").stdout
    finally:
        script.send_signal(signal.SIGTERM)
        script.wait(timeout=60)
    home.until(lambda: not home.processes())
