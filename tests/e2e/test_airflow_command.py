"""In tasks, `airflow` is etesian, as a command and as a package, though Apache Airflow is installed too."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from operator_kit import as_named, each_way, run_dag, start, write_dag


@pytest.fixture
def apache(home, tmp_path):
    """A stand-in for Apache Airflow's package and script, which the service finds on its paths."""
    folder = tmp_path / "apache"
    (folder / "lib/airflow").mkdir(parents=True)
    (folder / "lib/airflow/__init__.py").write_text("raise SystemExit('this is Apache Airflow')")
    (folder / "bin").mkdir()
    (folder / "bin/airflow").write_text(f"#!{sys.executable}\nfrom airflow.__main__ import main\nmain()\n")
    (folder / "bin/airflow").chmod(0o755)
    home.env["PATH"] = f"{folder}/bin:{home.env['PATH']}"
    home.env["PYTHONPATH"] = f"{folder}/lib"
    home.env["HOME"] = str(tmp_path / "user")
    return folder


def variables(home):
    return sorted(row["key"] for row in home.rows("variables", "list"))


@each_way
def test_a_bash_task_reaches_its_service_whatever_its_environment(home, apache, way):
    body = f"""
        import sys
        setting = sys.executable + " -c 'from airflow.sdk import Variable; Variable.set(\\"%s\\", 1)'"
        for kind, env in ("inherited", None), ("own", {{"A": "b"}}), ("paths", {{"PATH": "{apache}/bin:/usr/bin"}}):
            commands = {{
                "command": "airflow variables set %s 1",
                "script": "{apache}/bin/airflow variables set %s 1",
                "module": sys.executable + " -m airflow variables set %s 1",
                "import": setting,
            }}
            for name, command in commands.items():
                BashOperator(task_id=f"success_{{kind}}_{{name}}", bash_command=command % f"{{kind}}_{{name}}", env=env)
    """
    write_dag(home, "d", body, way)
    as_named(run_dag(home, "d"))
    kinds, names = ["inherited", "own", "paths"], ["command", "import", "module", "script"]
    assert variables(home) == [f"{kind}_{name}" for kind in kinds for name in names]
    assert not Path(home.env["HOME"]).exists()


def test_python_tasks_callbacks_and_other_pythons_reach_it_too(home, apache, tmp_path):
    # It has what etesian's package needs, as a virtualenv with Apache Airflow does, but not the package.
    other = tmp_path / "other"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", other], check=True)
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "etesian" not in entry.name:
            (libraries / entry.name).symlink_to(entry)
    (next(other.glob("lib/*/site-packages")) / "libraries.pth").write_text(str(libraries))
    body = f"""
        import subprocess
        from airflow.decorators import task

        def store(key, **options):
            subprocess.run(["airflow", "variables", "set", key, "1"], check=True, **options)

        @task(on_success_callback=lambda context: store("callback"))
        def success_python():
            store("bare", env={{"PATH": os.environ["PATH"]}}, cwd="/")

        @task.external_python(python="{other}/bin/python", inherit_env=False)
        def success_external():
            from airflow.models import Variable
            Variable.set("external", Variable.get("colour"))

        success_python(), success_external()
    """
    write_dag(home, "d", body)
    home.run("variables", "set", "colour", "teal")
    home.env["AIRFLOW_HOME"], absolute = ".", home.env["AIRFLOW_HOME"]
    as_named(run_dag(home, "d"))
    home.env["AIRFLOW_HOME"] = absolute
    assert variables(home) == ["bare", "callback", "colour", "external"]
    assert home.run("variables", "get", "external").stdout == "teal\n"


def test_a_task_triggers_a_run_of_the_service(home, apache):
    write_dag(home, "target", "EmptyOperator(task_id='t')")
    write_dag(home, "d", "BashOperator(task_id='t', bash_command='airflow dags trigger target -r from_task', env={})")
    start(home, "d", "target")
    home.run("dags", "trigger", "d")
    assert [(run["run_id"], run["state"]) for run in home.finished_runs("target")] == [("from_task", "success")]


@pytest.mark.sqlite_only
def test_a_task_gets_a_new_database_only_by_asking_for_one(home):
    body = """
        env = {"AIRFLOW_HOME": f"{OUT}/stray"}
        BashOperator(task_id="failed_stray", bash_command=f"airflow variables set a 1 2> {OUT}/said", env=env)
        env = {"AIRFLOW_HOME": f"{OUT}/own"}
        BashOperator(task_id="success_own", bash_command="airflow db migrate && airflow variables set a 1", env=env)
    """
    write_dag(home, "d", body)
    as_named(run_dag(home, "d"))
    assert "would make a new, empty database" in home.lines("said")[0]
    assert [file.parent.name for file in home.out.glob("*/etesian.db")] == ["own"]
    assert variables(home) == []


def test_under_etesian_python(home, apache):
    home.run("python", "-m", "airflow", "variables", "set", "module", "1")
    home.run("python", "-c", "import os; os.system('airflow variables set command 1')")
    assert variables(home) == ["command", "module"]


def test_a_folder_that_others_can_write_in_is_not_put_on_the_path(home):
    home.env["TMPDIR"] = str(home.out)
    home.run("python", "-c", "pass")
    [folder] = home.out.iterdir()
    folder.chmod(0o777)
    assert f"{folder} is not this user's alone" in home.run("python", "-c", "pass", status=1).stderr


def test_the_secrets_that_a_subprocess_reads_are_masked_in_the_log(home):
    body = """
        import sys
        code = "from airflow.sdk import BaseHook; print('got', BaseHook.get_connection('db').password)"
        BashOperator(task_id="python", bash_command=f'{sys.executable} -c "{code}"')
        BashOperator(task_id="command", bash_command="echo got $(airflow variables get api_key)", env={})
    """
    write_dag(home, "d", body, "python")
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter2secret@host/db")
    home.run("variables", "set", "api_key", "open-sesame")
    start(home, "d")
    home.run("dags", "trigger", "d")
    home.finished_runs("d")
    logs = [log.read_text() for log in (home.path / "logs/dag_id=d").rglob("*.log")]
    assert [("got ***" in log, "hunter2" in log or "sesame" in log) for log in logs] == [(True, False)] * 2
