"""What importing a plugin does reaches DAG files and tasks of every kind, as in Airflow 2.11 and 3.3."""

import pytest
from cpp_kit import QUICK
from service_kit import expect_all_succeed, start, write_dag

EFFECTS = """
    import json
    import os
    import sys

    from airflow.plugins_manager import AirflowPlugin

    variables = os.environ
    variables["STAGE"] = "live"
    json.patched = "patched"
    sys.path.append(os.path.join(os.environ["AIRFLOW_HOME"], "lib"))

    def shout(text):
        return text.upper()

    class Team(AirflowPlugin):
        name = "team"
        macros = [shout]

        def on_load(*args):
            variables["LOADS"] = os.getenv("LOADS", "") + "x"
"""

SEES_EFFECTS = """
    import json

    def look(*_):
        import effects, in_lib
        from airflow.macros.team import shout

        assert shout is effects.shout
        note("python", f"{os.getenv('STAGE')} {json.patched} {in_lib.NAME} {effects.shout('a')}")

    step(f"parsed_{os.getenv('STAGE')}", label="{{ macros.team.shout('b') }}-$STAGE-$LOADS")
    PythonOperator(task_id="python", python_callable=look, on_success_callback=look)
"""


def install_package(home, name, module, text):
    home.write(f"../site/{module.replace('.', '/')}.py", text)
    home.write(f"../site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1")
    home.write(f"../site/{name}-1.dist-info/entry_points.txt", f"[airflow.plugins]\n{name} = {module}:Team")
    home.env["PYTHONPATH"] = str(home.path / "site")


@pytest.mark.parametrize("place", ["folder", "package"])
def test_effects_reach_the_file_its_tasks_and_their_callbacks(home, place):
    home.write("../lib/in_lib.py", "NAME = 'lib'")
    home.write("../plugins/broken.py", "1 / 0")
    if place == "folder":
        home.write("../plugins/deep/effects.py", EFFECTS)
    else:
        install_package(home, "team", "effects", EFFECTS)
    write_dag(home, "job", body=SEES_EFFECTS)
    home.run("dags", "test", "job")
    assert home.states("job") == {"parsed_live": "success", "python": "success"}
    assert home.lines("started") == ["B-live-x"]
    assert home.lines("python") == ["live patched lib A"] * 2


def test_a_new_plugin_reaches_a_task_that_was_native(home):
    home.write("../plugins/harmless.py", "NAME = 1")
    write_dag(home, "job", body='step("bash", label="stage-$STAGE-$(cut -d \'\' -f 2 /proc/$PPID/cmdline)")')
    start(home, "job")
    home.run("dags", "trigger", "job")
    expect_all_succeed(home, "job")
    home.write("../plugins/deep/effects.py", EFFECTS)
    home.run("dags", "trigger", "job")
    expect_all_succeed(home, "job", 2)
    # The second word of the parent's command line: the runner's, and then Python's.
    assert home.lines("started") == ["stage--runner", "stage-live--u"]


def test_an_ignored_plugin_is_not_imported_and_a_providers_only_when_needed(home):
    home.write("../plugins/ui.py", EFFECTS)
    home.write("../plugins/.airflowignore", "ui.py")
    install_package(home, "apache_airflow_providers_shop", "airflow.providers.shop", EFFECTS)
    body = """
        step("before", label="plain$STAGE") >> step("asks", label="{{ macros.team.shout('a') }}")
    """
    write_dag(home, "job", body=body)
    home.run("dags", "test", "job")
    assert home.lines("started") == ["plain", "A"]


def test_a_plugins_file_hides_a_module_of_the_dags_folder_but_no_package(home):
    for name in ("common", "tools", "json"):
        home.write(f"../plugins/deep/{name}.py", "NAME = 'plugin'")
    home.write("common.py", "NAME = 'dags'")
    home.write("tools/__init__.py", "NAME = 'dags'")
    body = """
        import common, json, tools
        step(f"{common.NAME}-{tools.NAME}-{json.dumps(1)}")
    """
    write_dag(home, "job", body=body)
    home.run("dags", "test", "job")
    assert home.lines("started") == ["plugin-dags-1"]


def test_check_gives_each_file_the_plugins(home):
    home.write("../plugins/deep/names.py", "TASK = 'work'")
    for dag_id in ("a", "b", "c"):
        write_dag(home, dag_id, body="import names; step(names.TASK)")
    assert "names" not in home.run("check").stdout


def test_effects_reach_a_trigger_and_a_secrets_backend(home):
    home.write("../plugins/deep/effects.py", EFFECTS)
    helpers = """
        import os
        from airflow.secrets import BaseSecretsBackend
        from airflow.triggers.base import BaseTrigger, TriggerEvent

        class Stage(BaseTrigger):
            def serialize(self):
                return "helpers.Stage", {}

            async def run(self):
                yield TriggerEvent(os.getenv("STAGE"))

        class Vault(BaseSecretsBackend):
            def get_variable(self, key):
                return os.getenv("STAGE")
    """
    home.write("helpers.py", helpers)
    body = """
        from airflow.sdk import BaseOperator
        from helpers import Stage

        class Defers(BaseOperator):
            def execute(self, context):
                self.defer(trigger=Stage(), method_name="resume")

            def resume(self, context, event):
                note("event", event)

        Defers(task_id="defers")
    """
    write_dag(home, "job", body=body)
    home.run("dags", "test", "job")
    assert home.lines("event") == ["live"]
    backend = {"AIRFLOW__SECRETS__BACKEND": "helpers.Vault"}
    assert home.run("variables", "get", "stage", env=backend).stdout == "live\n"


YAML_DAG = """
    job:
      schedule: null
      description: in $STAGE
      tasks:
        bash:
          operator: bash
          bash_command: echo "stage-$STAGE-$(cut -d '' -f 2 /proc/$PPID/cmdline)" >> $OUT/started
"""


@pytest.mark.parametrize("place", ["folder", "package"])
def test_a_yaml_task_is_native_only_until_a_plugin_has_an_effect(home, place):
    home.write("job.yml", YAML_DAG)
    (home.path / "plugins/deep").mkdir(parents=True)
    (home.path / "site").mkdir()
    home.env["PYTHONPATH"] = str(home.path / "site")
    home.run("dags", "test", "job")
    for text in ("class Team: pass", EFFECTS):
        if place == "folder":
            home.write("../plugins/deep/effects.py", text)
        else:
            install_package(home, "team", "effects", text)
        home.run("dags", "test", "job")
    assert home.lines("started") == ["stage--runner", "stage--runner", "stage-live--u"]
    assert "in live" in home.run("dags", "details", "job").stdout


CPP_DAG = r"""
    #include <etesian/etesian.hpp>
    #include <cstdlib>
    #include <fstream>
    std::string stage() { return std::getenv("STAGE") ? std::getenv("STAGE") : ""; }
    void note() {
      std::ofstream(std::getenv("OUT") + std::string("/function"), std::ios::app) << "in-" << stage() << "\n";
    }
    const char* command = "echo stage-$STAGE-$(cut -d '' -f 2 /proc/$PPID/cmdline) >> $OUT/started";
    etesian::Dag job() {
      etesian::Dag dag("job");
      dag.add(etesian::bash("bash" + stage(), command));
      dag.add(etesian::task("function", note));
      return dag;
    }
    ETESIAN_DAGS(job);
"""


def test_effects_reach_a_cpp_dag_its_commands_and_its_functions(home):
    home.env |= QUICK
    home.write("job.cpp", CPP_DAG)
    for text in ("NAME = 1", EFFECTS):
        home.write("../plugins/deep/effects.py", text)
        home.run("dags", "test", "job", timeout=300)
    assert home.lines("started") == ["stage--runner", "stage-live--u"]
    assert home.lines("function") == ["in-", "in-live"]
    assert home.states("job") == {"bashlive": "success", "function": "success"}
    home.run("check")


CPP_READER = r"""
    #include <etesian/etesian.hpp>
    #include <cstdlib>
    #include <fstream>
    #include <iostream>
    void look(etesian::Context& context) {
      const std::string password = context.connection("db").password;
      std::ofstream(std::getenv("OUT") + std::string("/read")) << context.variable("stage") << " " << password << "\n";
      std::cout << "it is " << password << "\n";
    }
    etesian::Dag job() {
      etesian::Dag dag("job");
      dag.add(etesian::task("look", look));
      return dag;
    }
    ETESIAN_DAGS(job);
"""


def test_a_cpp_function_reads_the_variables_and_connections_that_a_plugin_sets(home):
    home.env |= QUICK
    home.write("job.cpp", CPP_READER)
    sets = "import os; os.environ.update(AIRFLOW_VAR_STAGE='live', AIRFLOW_CONN_DB='postgres://me:hunter2222@host')"
    home.write("../plugins/effects.py", sets)
    home.run("variables", "set", "stage", "stored")
    printed = home.run("dags", "test", "job", timeout=300).stdout
    assert home.lines("read") == ["live hunter2222"]
    assert "it is ***" in printed


def test_a_cpp_dag_does_not_slip_past_a_cluster_policy(home):
    home.env |= QUICK
    home.write("job.cpp", CPP_DAG)
    home.write("../config/airflow_local_settings.py", "def pod_mutation_hook(pod): pass")
    home.run("dags", "test", "job", timeout=300)
    home.write("../config/airflow_local_settings.py", "def task_policy(task): task.retries = 3")
    refused = home.run("dags", "test", "job", status=1).stderr
    assert "job.cpp" in refused and "task_policy cannot be applied to a C++ DAG" in refused
    home.run("dags", "test", "job", env={"AIRFLOW__ETESIAN__CPP_DAGS_BYPASS_POLICIES": "True"})
    assert home.lines("function") == ["in-", "in-"]


def test_a_package_that_only_a_worker_has_reaches_its_tasks(home, cluster):
    # The same PYTHONPATH everywhere, as with one image. The scheduler has looked for packages before this one comes.
    (home.path / "site").mkdir()
    home.env |= QUICK | {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False", "PYTHONPATH": str(home.path / "site")}
    home.write("job.cpp", CPP_DAG.replace('"bash" + stage()', '"bash"'))
    home.write("other.yml", YAML_DAG.replace("job:", "other:").replace("in $STAGE", "plain"))
    home.run("dags", "list", timeout=300)
    cluster.use_celery()
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")

    def run_both(count):
        for dag_id in ("job", "other"):
            home.run("dags", "trigger", dag_id)
            assert {run["state"] for run in home.finished_runs(dag_id, count, timeout=90)} == {"success"}

    cluster.worker("plain")
    run_both(1)
    cluster.kill_worker("plain")
    install_package(home, "team", "effects", EFFECTS)
    cluster.worker("w")
    run_both(2)
    assert home.lines("started") == ["stage--runner"] * 2 + ["stage-live--u"] * 2
    assert home.lines("function") == ["in-", "in-live"]


def test_effects_reach_tasks_on_a_worker(home, cluster):
    home.env |= QUICK | {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False"}
    home.write("../plugins/deep/effects.py", EFFECTS)
    home.env["AIRFLOW__CORE__PLUGINS_FOLDER"] = str(home.path / "plugins")
    home.write("job.cpp", CPP_DAG)
    home.run("dags", "list", timeout=300)
    cluster.use_celery()
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")
    cluster.worker("w")
    home.run("dags", "trigger", "job")
    assert [run["state"] for run in home.finished_runs("job", timeout=90)] == ["success"]
    assert home.lines("started") + home.lines("function") == ["stage-live--u", "in-live"]
