"""Arguments whose effect, or refusal, shows only when a task runs."""

import json
import sys
import zipfile

import pytest
from api_kit import Api
from operator_kit import as_named, run_dag, start, write_dag

POD = {"KubernetesExecutor": {"image": "ml:1"}}


def test_a_task_with_an_executor_config_fails_alone_and_is_reported(home):
    body = """
    BashOperator(task_id="failed_here", bash_command="echo ran >> $OUT/ran", retries=3)
    BashOperator.partial(task_id="failed_mapped").expand(bash_command=["echo ran >> $OUT/ran"])
    BashOperator(task_id="success_plain", bash_command="true", executor_config=None)
    EmptyOperator(task_id="success_empty")
    """
    write_dag(home, "d", body, arguments=f"schedule=None, default_args={{'executor_config': {POD}}}")
    findings = json.loads(home.run("check", "-o", "json", status=1).stdout)
    refused = {finding["task_id"] for finding in findings if "executor_config" in finding["message"]}
    assert refused == {"failed_here", "failed_mapped"}
    start(home, "d")
    home.run("dags", "trigger", "d", "-r", "r")
    home.finished_runs("d")
    as_named(home.states("d"))
    assert "executor_config is not supported" in home.run("tasks", "logs", "d", "failed_here", "r").stdout
    assert home.lines("ran") == []
    home.run("dags", "test", "d")
    assert home.lines("ran") == ["ran", "ran"]


def test_yaml_has_the_same_refusals(home):
    task = {"operator": "bash", "bash_command": "true"}
    of_tasks = {"executor_config": POD, "run_as_user": "ours", "executor": "Ours"}
    dags = {"access_control": {"access_control": {"finance": ["can_read"]}, "tasks": {"t": task}}}
    for name, value in of_tasks.items():
        dags[f"{name}-given"] = {"tasks": {"t": task | {name: value}}}
        dags[f"{name}-default"] = {"default_args": {name: value}, "tasks": {"t": task}}
    for label, dag in dags.items():
        home.write(f"{label}.yml", json.dumps({label: dag}, indent=1))
    findings = json.loads(home.run("check", "-o", "json", status=1, env={"AIRFLOW__ETESIAN__DIALECT": "3"}).stdout)
    errors = {finding["file"]: finding["message"] for finding in findings if finding["severity"] == "error"}
    assert [label for label in dags if label.split("-")[0] not in errors.get(f"{home.dags}/{label}.yml", "")] == []


def test_a_yaml_task_chooses_native_rendering(home):
    home.write("kinds.py", "def of(value):\n    return type(value).__name__\n")
    task = {"operator": "airflow.operators.python.PythonOperator", "python_callable": "kinds.of"}
    task["op_args"] = ["{{ 1 + 1 }}"]
    native = {"render_template_as_native_obj": True}
    tasks = {"default": task, "given": task | native, "text": task | {"render_template_as_native_obj": False}}
    kinds = " ".join(f"{{{{ ti.xcom_pull(task_ids='{name}') }}}}" for name in tasks)
    tasks["tell"] = {"operator": "bash", "bash_command": f"echo {kinds} >> $OUT/kinds", "dependencies": list(tasks)}
    dags = {"plain": {"tasks": tasks}, "defaults": {"default_args": native, "tasks": tasks}}
    home.write("d.yml", json.dumps(dags, indent=1))
    for dag_id in dags:
        home.run("dags", "test", dag_id, env={"AIRFLOW__ETESIAN__DIALECT": "3"})
    assert home.lines("kinds") == ["str int str", "int int str"]


def test_a_triggered_run_has_its_note(home):
    write_dag(home, "target", "EmptyOperator(task_id='t')")
    write_dag(home, "d", "TriggerDagRunOperator(task_id='t', trigger_dag_id='target', trigger_run_id='r', note='why')")
    start(home, "d", "target")
    api = Api(home)
    assert api.finished(api.trigger("d")) == "success"
    assert api.get("dags/target/dagRuns/r")["note"] == "why"


def test_arguments_of_sensors_branches_and_templates(home):
    body = """
    from airflow.operators.datetime import BranchDateTimeOperator
    from airflow.operators.weekday import BranchDayOfWeekOperator
    from airflow.sensors.bash import BashSensor
    from airflow.sensors.python import PythonSensor
    from airflow.sensors.weekday import DayOfWeekSensor

    def fails_once(pokes=[]):
        pokes.append(1)
        return 1 / (len(pokes) - 1)

    def soon(pokes=[]):
        pokes.append(1)
        return len(pokes) > 2

    def sides(name):
        ids = {"follow_task_ids_if_true": f"success_{name}", "follow_task_ids_if_false": f"skipped_{name}"}
        return ids, [EmptyOperator(task_id=each) for each in ids.values()]

    once = {"timeout": 0, "poke_interval": 0}
    BashSensor(task_id="success_env", bash_command="printf 'caf\\\\351'; [ $A = b ]", env={"A": "b"},
               output_encoding="latin-1", **once)
    PythonSensor(task_id="success_silent", python_callable=fails_once, silent_fail=True, poke_interval=0)
    PythonSensor(task_id="success_capped", python_callable=soon, exponential_backoff=True, max_wait=0.01)
    PythonSensor(task_id="success_templates", templates_dict={"day": "{{ ds }}{{ missing }}"}, **once,
                 python_callable=lambda templates_dict: templates_dict == {"day": "2024-03-05"})
    PythonOperator(task_id="success_logger", logger_name="ours",
                   python_callable=lambda task: note("log", task.log.name))
    # On a Tuesday these two would pass anyway, but not on the other six days.
    DayOfWeekSensor(task_id="success_tuesday", week_day="Tuesday", use_task_execution_day=True, **once)
    ids, ends = sides("day")
    BranchDayOfWeekOperator(task_id="by_day", week_day="Tuesday", use_task_execution_day=True, **ids) >> ends
    ids, ends = sides("date")
    BranchDateTimeOperator(task_id="by_date", target_lower=None, target_upper=datetime(2024, 4, 1),
                           use_task_execution_date=True, **ids) >> ends
    """
    # The DAG lets a template name what is missing.
    write_dag(home, "d", body, arguments="schedule=None, template_undefined=__import__('jinja2').Undefined")
    as_named(run_dag(home, "d"))
    assert home.lines("log") == ["airflow.task.operators.ours"]
    assert any("café" in log.read_text() for log in home.path.glob("logs/*/*/task_id=success_env/*"))


@pytest.fixture
def index(home):
    """A package index on disk, with one package, `tiny`."""
    folder = home.out / "index/tiny"
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\nRequires-Dist: no")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    (folder / "index.html").write_text('<a href="tiny-1-py3-none-any.whl">tiny</a>')
    return folder.parent


def test_a_python_that_expects_no_airflow_gets_none_of_its_objects(home):
    body = f"""
    from airflow.operators.python import ExternalPythonOperator

    def has_dag(dag=None):
        return dag is not None

    other = {{"python": {sys.executable!r}, "python_callable": has_dag}}
    report(
        ExternalPythonOperator(task_id="success_with", **other),
        ExternalPythonOperator(task_id="success_without", expect_airflow=False, **other),
    )
    """
    write_dag(home, "d", body)
    as_named(run_dag(home, "d"))
    assert json.loads(home.lines("return_value")[0]) == {"success_with": True, "success_without": False}


def test_arguments_of_other_pythons(home, index):
    body = f"""
    from airflow.operators.python import ExternalPythonOperator, PythonVirtualenvOperator

    def look():
        import os, sys, tiny
        assert "OUT" not in os.environ

    def serializer():
        import sys
        return sys.argv[1]

    PythonVirtualenvOperator(
        task_id="success_installed", python_callable=look, requirements=["tiny"], pip_install_options=["--no-deps"],
        index_urls=["file://{home.out}"], index_urls_from_connection_ids=["index"], inherit_env=False,
    )
    PythonVirtualenvOperator(task_id="failed_version", python_callable=serializer, python_version="0.1")
    other = {{"python": {sys.executable!r}, "python_callable": serializer,
             "env_vars": {{"PYTHONPATH": {str(home.dags)!r}}}}}
    report(
        ExternalPythonOperator(task_id="success_named", serializer="cloudpickle", **other),
        ExternalPythonOperator(task_id="success_dill", use_dill=True, **other),
    )
    """
    for name in ("cloudpickle", "dill"):
        home.write(f"{name}.py", "from pickle import *")
    home.env["AIRFLOW_CONN_INDEX"] = json.dumps({"conn_type": "package_index", "host": index.as_uri()})
    home.env["PIP_CONFIG_FILE"] = "/dev/null"
    write_dag(home, "d", body)
    as_named(run_dag(home, "d"))
    assert json.loads(home.lines("return_value")[0]) == {"success_named": "cloudpickle", "success_dill": "dill"}
