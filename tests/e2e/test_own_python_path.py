"""A task's script that is given another PYTHONPATH still imports etesian's `airflow`, as the wheel sets that up."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from operator_kit import as_named, run_dag, write_dag

START_UP_FILE = Path(__file__).parents[2] / "python/etesian_tasks.pth"


def test_apache_airflow_in_the_same_virtualenv_is_used_only_when_asked_for(home, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    (packages / "airflow").mkdir()
    (packages / "airflow/__init__.py").write_text("raise SystemExit('this is Apache Airflow')")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copy(START_UP_FILE, packages)
    script = f"""{tmp_path}/venv/bin/python -c 'from airflow.models import Variable; Variable.set("a", "b")'"""
    commands = {
        "success_replaced": f"export PYTHONPATH={tmp_path}; {script}",
        "success_apache": f"env -u PYTHONPATH -u ETESIAN_BIN {script} 2>&1 | grep 'this is Apache'",
    }
    write_dag(home, "d", f"[BashOperator(task_id=name, bash_command=text) for name, text in {commands!r}.items()]")
    as_named(run_dag(home, "d"))
    assert home.run("variables", "get", "a").stdout == "b\n"
