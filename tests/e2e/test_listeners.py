"""Plugins' listeners, written for Airflow 2 and for Airflow 3."""

from service_kit import start, write_dag

PLUGIN = """
    import os, sys
    from airflow.listeners import hookimpl
    from airflow.plugins_manager import AirflowPlugin

    begun = set()

    def note(*words):
        with open(os.environ["OUT"] + "/heard", "a") as file:
            file.write(" ".join(map(str, words)) + "\\n")

    @hookimpl
    def on_starting(component):
        if hasattr(component, "job_type"):
            note("starting", component.job_type)

    @hookimpl
    def before_stopping(component):
        if hasattr(component, "job_type"):
            note("stopping", component.job_type)

    @hookimpl
    def on_task_instance_running(previous_state, task_instance):
        begun.add(task_instance.task_id)
        note(task_instance.task_id, "running", task_instance.get_template_context()["task"].task_type)

    @hookimpl
    def on_task_instance_success(previous_state, task_instance, session):
        note(task_instance.task_id, "success", previous_state.value)

    @hookimpl
    def on_task_instance_skipped(task_instance):
        note(task_instance.task_id, "skipped")

    @hookimpl
    def on_task_instance_failed(previous_state, task_instance, error):
        note(task_instance.task_id, "failed", task_instance.try_number, repr(error), task_instance.task_id in begun)

    class Others:
        @hookimpl
        def on_dag_run_running(self, dag_run, msg):
            note("run", dag_run.state.value)

        @hookimpl
        def on_dag_run_failed(self, dag_run, msg):
            note("run", dag_run.state.value, msg)

        @hookimpl
        def on_dag_run_success(self, dag_run, msg):
            raise RuntimeError("the collector is down")

        @hookimpl
        def on_asset_created(self, asset):
            note("created", asset.name)

        @hookimpl
        def on_dataset_changed(self, dataset):
            note("changed", dataset.uri)

        @hookimpl
        def on_new_dag_import_error(self, filename, stacktrace):
            note("broken", os.path.basename(filename), "ZeroDivisionError" in stacktrace)

    class Audit(AirflowPlugin):
        name = "audit"
        listeners = [sys.modules[__name__], Others()]
"""
TASKS = """
step("native", outlets=[Asset("orders")])
step("skips", then="exit 99")
PythonOperator(task_id="python", python_callable=lambda: {}["key"], retries=1, retry_delay=0)
"""


def heard(home, first_word):
    return [line.partition(" ")[2] for line in home.lines("heard") if line.split()[0] == first_word]


def check_the_tasks_were_heard(home):
    assert heard(home, "native") == ["running BashOperator", "success running"]
    assert heard(home, "skips") == ["running BashOperator", "skipped"]
    tries = [["running PythonOperator", f"failed {number} KeyError('key') True"] for number in (1, 2)]
    assert heard(home, "python") == tries[0] + tries[1]


def test_the_service_tells_of_tasks_runs_assets_errors_and_itself(home):
    home.write("../plugins/audit.py", PLUGIN)
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]", TASKS)
    home.write("bad.py", "# airflow DAG\n1 / 0")
    start(home, "job")
    home.until(lambda: len(heard(home, "run")) == 2)
    check_the_tasks_were_heard(home)
    assert heard(home, "run") == ["running", "failed task_failure"]

    home.run("tasks", "mark", "job", "python", "2024-01-01", "success")
    [failed] = home.until(lambda: home.rows("callbacks", "list", "job", "--state", "failed"))
    assert (failed["name"], failed["error"]) == ("on_dag_run_success", "RuntimeError: the collector is down")
    assert heard(home, "python")[-1] == "success running"
    assert home.runs("job")[0]["state"] == "success"

    home.stop()
    assert [heard(home, word) for word in ("created", "changed", "broken")] == [["orders"], ["orders"], ["bad.py True"]]
    assert (home.lines("heard")[0], home.lines("heard")[-1]) == ("starting SchedulerJob", "stopping SchedulerJob")


def test_dags_test_tells_listeners_too(home):
    home.write("../plugins/audit.py", PLUGIN)
    write_dag(home, "job", body=TASKS)
    home.run("dags", "test", "job", status=1)
    check_the_tasks_were_heard(home)


def test_faulty_plugins_are_named_and_add_no_calls(home):
    home.write("../plugins/broken.py", "import no_such_library")
    misspelt = """
    from airflow.listeners import hookimpl
    from airflow.plugins_manager import AirflowPlugin

    class Listener:
        @hookimpl
        def on_task_success(self): ...

    class Plugin(AirflowPlugin):
        name = "misspelt"
        listeners = [Listener()]
    """
    home.write("../plugins/misspelt.py", misspelt)
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]")
    start(home, "job")
    assert home.finished_runs("job")[0]["state"] == "success"
    assert home.rows("callbacks", "list") == []
    log = home.service_log.read_text()
    assert "broken.py:1: error: the plugin broken.py cannot be imported" in log
    assert "on_task_success is not a listener's hook" in log


LINEAGE_PLUGIN = """
    import os
    from concurrent.futures import ProcessPoolExecutor
    from airflow.lineage.hook import HookLineageReader
    from airflow.listeners import hookimpl
    from airflow.models import DagRun, TaskInstance
    from airflow.plugins_manager import AirflowPlugin

    def note(*words):
        with open(os.environ["OUT"] + "/heard", "a") as file:
            file.write(" ".join(map(str, words)) + "\\n")

    def note_states(dag, run_id):
        note("run", *(ti.state.value for ti in DagRun.fetch_task_instances(dag.dag_id, run_id, ["bash"])))

    class Lineage:
        begun = set()

        @hookimpl
        def on_task_instance_running(self, task_instance):
            self.begun.add(task_instance.task_id)
            note(task_instance.task_id, "running")

        @hookimpl
        def on_task_instance_success(self, task_instance):
            written = [each.context.name for each in HookLineageReader().retrieve_hook_lineage().outputs]
            # OpenLineage takes a TaskInstance for one that was marked by hand.
            has_run = task_instance.task_id in self.begun and not isinstance(task_instance, TaskInstance)
            note(task_instance.task_id, "success", has_run, *written)

        @hookimpl
        def on_dag_run_success(self, dag_run):
            self.pool = ProcessPoolExecutor(1)
            self.pool.submit(note_states, dag_run.dag, dag_run.run_id)

    class Reader(AirflowPlugin):
        name = "reader"
        listeners = [Lineage()]
        hook_lineage_readers = [HookLineageReader]
"""
LINEAGE_TASKS = """
from airflow.operators.empty import EmptyOperator
from airflow.sdk import ObjectStoragePath

BashOperator(task_id="bash", bash_command="true")
EmptyOperator(task_id="empty")
EmptyOperator(task_id="outlet", outlets=[Asset("orders")])
PythonOperator(task_id="python", python_callable=lambda: ObjectStoragePath(os.environ["OUT"], "report").write_text("1"))
"""


def test_a_reader_of_lineage_hears_each_task_in_the_process_that_did_the_work(home):
    home.write("../plugins/reader.py", LINEAGE_PLUGIN)
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]", LINEAGE_TASKS)
    start(home, "job")
    home.until(lambda: len(home.lines("heard")) == 7)
    assert heard(home, "bash") == ["running", "success True"]
    assert heard(home, "python") == ["running", "success True report"]
    assert [line.split()[0] for line in heard(home, "outlet")] == ["running", "success"]
    assert heard(home, "run") == ["success"]
