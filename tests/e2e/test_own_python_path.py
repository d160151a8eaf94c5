"""A task's script that is given other variables still imports etesian's `airflow`, as the wheel sets that up."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from operator_kit import as_named, each_way, run_dag, write_dag

START_UP_FILE = Path(__file__).parents[2] / "python/etesian_tasks.pth"


def test_apache_airflow_in_the_same_virtualenv_is_used_only_when_asked_for(home, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    (packages / "airflow").mkdir()
    (packages / "airflow/__init__.py").write_text("raise SystemExit('this is Apache Airflow')")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "etesian.pth").write_text(str(START_UP_FILE.parent))
    shutil.copy(START_UP_FILE, packages)
    python = tmp_path / "venv/bin/python"
    code = """-c 'from airflow.models import Variable; Variable.set("%s", "b")'"""
    commands = {
        "success_replaced": f"export PYTHONPATH={tmp_path}; {python} {code % 'replaced'}",
        "success_isolated": f"{python} -I {code % 'isolated'}",
        "success_emptied": f"env -i {python} {code % 'emptied'}",
        "success_home": f"env -i AIRFLOW_HOME=$AIRFLOW_HOME/ {python} -E {code % 'home'}",
        "success_apache": f"env -u PYTHONPATH -u ETESIAN_BIN AIRFLOW_HOME=$OUT {python} {code} 2>&1 | grep 'is Apache'",
    }
    write_dag(home, "d", f"[BashOperator(task_id=name, bash_command=text) for name, text in {commands!r}.items()]")
    as_named(run_dag(home, "d"))
    assert sorted(row["key"] for row in home.rows("variables", "list")) == ["emptied", "home", "isolated", "replaced"]
    outside = subprocess.run([python, "-c", "import airflow"], env={}, capture_output=True, text=True)
    assert outside.stderr == "this is Apache Airflow\n"


@each_way
def test_a_login_shells_profile_does_not_bring_apache_airflow_back(home, tmp_path, way):
    home.write("../user/.bash_profile", f"export PATH=/usr/bin:/bin PYTHONPATH={tmp_path}")
    login = f"HOME={home.path}/user bash -lc"
    commands = {
        "success_command": f"{login} 'airflow variables set a b'",
        "success_package": f"{login} 'echo $PYTHONPATH' | grep -x $ETESIAN_BIN:{tmp_path}",
    }
    body = f"[BashOperator(task_id=name, bash_command=text, env={{'A': 'b'}}) for name, text in {commands!r}.items()]"
    write_dag(home, "d", body, way)
    as_named(run_dag(home, "d"))
    assert home.run("variables", "get", "a").stdout == "b\n"


@each_way
def test_the_variable_that_stops_apache_airflow_means_nothing_to_etesian(home, way):
    """Airflow 2.11 and 3.3 read it first of all, and raise since it is no boolean."""
    home.write("../airflow.cfg", "[core]\nunit_test_mode = True")
    body = """
        from airflow.configuration import conf

        show = "echo [${AIRFLOW__CORE__UNIT_TEST_MODE-unset}] $(airflow config get-value core unit_test_mode)"
        BashOperator(task_id="success_bash", bash_command=f"{show} > {OUT}/bash", env={"A": "b"})
        PythonOperator(task_id="py", python_callable=lambda: note("conf", conf.getboolean("core", "unit_test_mode")))
    """
    write_dag(home, "d", body, way)
    as_named(run_dag(home, "d"))
    assert home.lines("bash") + home.lines("conf") == ["[] True", "True"]
    assert home.run("python", "-c", "import os; print(os.getenv('AIRFLOW__CORE__UNIT_TEST_MODE'))").stdout == "None\n"
