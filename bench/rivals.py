"""The other engines' virtualenvs, which are made in the user's cache on first use."""

import os
import subprocess
import sys
from pathlib import Path

AIRFLOW = "3.1.8"
_PACKAGES = {
    f"airflow-{AIRFLOW}": [f"apache-airflow[postgres,celery]=={AIRFLOW}", "sqlalchemy<2.1"],
    "airflow-newest": ["apache-airflow[postgres]"],
    "prefect": ["prefect"],
    "dagster": ["dagster"],
}

#: What Airflow's guide to fine-tuning its scheduler suggests for a low delay, on a machine of this size.
AIRFLOW_TUNING = {
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.1",
    "AIRFLOW__SCHEDULER__MAX_TIS_PER_QUERY": "32",
    "AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG": "32",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
    "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": str(2 * len(os.sched_getaffinity(0))),
}


def programs(name: str) -> Path:
    """The folder of its commands. The newest releases are looked up each time."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "etesian" / name
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, str(folder)], check=True)
    install = ["pip", "install", "--upgrade", "--compile-bytecode", "--python", str(folder / "bin/python")]
    subprocess.run([*uv, *install, *_PACKAGES[name]], check=True)
    return folder / "bin"


def version(programs: Path, package: str) -> str:
    code = f"import importlib.metadata as m; print(m.version({package!r}))"
    return subprocess.run([programs / "python", "-c", code], check=True, capture_output=True, text=True).stdout.strip()
