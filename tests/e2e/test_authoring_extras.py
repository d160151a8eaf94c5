"""The rarer parts of the authoring API, through the command line."""

import json
import time

from operator_kit import DAY, as_named, run_dag, write_dag


def test_a_plugins_classes_are_imported_as_in_1_10(home):
    (home.path / "plugins").mkdir()
    (home.path / "plugins/shop.py").write_text("""
from airflow.operators import BashOperator
from airflow.hooks import BaseHook
from airflow.plugins_manager import AirflowPlugin

class Till(BaseHook):
    total = 5

class Count(BashOperator):
    pass

class Shop(AirflowPlugin):
    name = "shop_plugin"
    operators = [Count]
    hooks = [Till]
""")
    body = """
        from airflow.hooks.shop_plugin import Till
        from airflow.operators import Count

        report(Count(task_id="count", bash_command=f"echo {Till.total}"))
    """
    write_dag(home, "old", body)
    run_dag(home, "old")
    assert json.loads(home.lines("return_value")[0]) == {"count": "5"}


def test_links_are_published_even_after_a_failure_and_cannot_fail_a_task(home):
    body = """
        from airflow.sdk import BaseOperatorLink

        class Job(BaseOperatorLink):
            name = "Job"

            def get_link(self, operator, *, ti_key):
                return f"https://jobs.test/{ti_key.task_id}"

        class Broken(Job):
            def get_link(self, operator, *, ti_key):
                raise KeyError("job")

        class Linked(BashOperator):
            operator_extra_links = [Broken(), Job()]

        commands = {"success_a": "true", "failed_b": "false"}
        report(*(Linked(task_id=name, bash_command=text) for name, text in commands.items()), key="_link_Job")
    """
    write_dag(home, "links", body)
    as_named(run_dag(home, "links"))
    assert json.loads(home.lines("_link_Job")[0]) == {
        each: f"https://jobs.test/{each}" for each in ("success_a", "failed_b")
    }


def test_a_task_triggers_and_reads_another_dag(home):
    write_dag(home, "target", 'EmptyOperator(task_id="t")')
    body = """
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.exceptions import DagRunAlreadyExists
        from airflow.models import DagModel

        def trigger():
            trigger_dag("target", run_id="asked", conf={"n": 1})
            try:
                trigger_dag("target", run_id="asked")
            except DagRunAlreadyExists:
                stored = DagModel.get_dagmodel("target")
                return [stored.is_paused, stored.get_last_dagrun(include_externally_triggered=True).conf]

        report(PythonOperator(task_id="trigger", python_callable=trigger))
    """
    write_dag(home, "source", body)
    home.run("dags", "reserialize")
    run_dag(home, "source")
    assert json.loads(home.lines("return_value")[0]) == {"trigger": [False, {"n": 1}]}
    assert [run["run_id"] for run in home.runs("target")] == ["asked"]


def test_a_virtualenv_task_that_blocks_for_ever_ends_with_all_its_descendants(home):
    """Scenario 11."""
    body = """
        from airflow.sdk import task

        @task.virtualenv(execution_timeout=timedelta(seconds=5))
        def failed_blocked(out):
            import os, signal, subprocess
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
            with open(f"{out}/pids", "w") as file:
                print(os.getpid(), daemon.pid, sep="\\n", file=file)
            signal.pause()

        failed_blocked(OUT)
    """
    write_dag(home, "blocked", body)
    home.env["AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME"] = "1"
    began = time.monotonic()
    result = home.run("dags", "test", "blocked", DAY, status=1)
    assert time.monotonic() - began < 45
    assert "execution_timeout" in result.stdout + result.stderr
    as_named(home.states("blocked"))
    assert len(home.lines("pids")) == 2
    home.until(lambda: not set(map(int, home.lines("pids"))) & set(home.processes()), timeout=5)


def test_a_packaged_cluster_policy_applies(home):
    packages = home.path / "site-packages"
    (packages / "rules-1.dist-info").mkdir(parents=True)
    (packages / "rules-1.dist-info/METADATA").write_text("Name: rules\nVersion: 1")
    (packages / "rules-1.dist-info/entry_points.txt").write_text("[airflow.policy]\n_ = house_rules")
    (packages / "house_rules.py").write_text("""
from airflow.policies import hookimpl

@hookimpl
def task_policy(task):
    task.bash_command = "false"
""")
    home.env["PYTHONPATH"] = str(packages)
    write_dag(home, "ruled", 'BashOperator(task_id="failed_by_policy", bash_command="true")')
    as_named(run_dag(home, "ruled"))


def test_a_stub_loads_and_fails_with_the_reason(home):
    body = """
        from airflow.decorators import task

        @task.stub
        def failed_elsewhere(): ...

        failed_elsewhere()
    """
    write_dag(home, "parent", body)
    as_named(run_dag(home, "parent"))
    assert "@task.stub is not supported" in home.run("tasks", "logs", "parent", "failed_elsewhere").stdout


def test_a_policy_adds_to_the_environment(home):
    policy = "def get_airflow_context_vars(context): return {'team': context['task'].owner, 'dag_id': 'ignored'}"
    home.write("../config/airflow_local_settings.py", policy)
    body = 'report(BashOperator(task_id="a", bash_command="echo $AIRFLOW_CTX_TEAM $AIRFLOW_CTX_DAG_ID", owner="ops"))'
    write_dag(home, "tagged", body)
    run_dag(home, "tagged")
    assert json.loads(home.lines("return_value")[0]) == {"a": "ops tagged"}


def test_a_script_takes_commands_and_gives_a_subset(home):
    script = home.write(
        "../script.py",
        """
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        from airflow.utils.task_group import TaskGroup

        with DAG("script", schedule=None) as dag:
            up, work, down, after = (EmptyOperator(task_id=name) for name in ("up", "work", "down", "after"))
            with TaskGroup("last"):
                after >> EmptyOperator(task_id="end")
            up >> work >> [down.as_teardown(setups=up), after]

        if __name__ == "__main__":
            part = dag.partial_subset("work", include_upstream=False)
            print(*part.task_ids, *part.get_task("work").downstream_task_ids, *part.task_group_dict)
            print(*dag.partial_subset(["after"], include_downstream=True, include_upstream=False).task_ids)
            dag.cli()
        """,
    )
    lines = home.run("python", script, "tasks", "list").stdout.splitlines()
    assert lines == ["up work down down", "after last.end", "after", "down", "last.end", "up", "work"]


def test_a_sensors_own_count_decides(home):
    body = """
        class Lenient(ExternalTaskSensor):
            def get_count(self, dttm_filter, session, states):
                return super().get_count(dttm_filter, session, states) or len(dttm_filter)

        Lenient(task_id="success_wait", external_dag_id="absent", timeout=5)
    """
    write_dag(home, "lenient", body)
    as_named(run_dag(home, "lenient"))
