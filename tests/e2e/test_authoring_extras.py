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
