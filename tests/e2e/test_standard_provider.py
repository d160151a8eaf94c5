"""What the standard provider added for Airflow 3.2 and 3.3, and the context of a function in another Python."""

import json
import os
import sys
import zipfile

from operator_kit import DAY, as_named, each_way, run_dag, start, write_dag


def reported(home, key="return_value"):
    return json.loads(home.lines(key)[-1])


def test_a_function_in_another_python_gets_the_contexts_objects_and_reads_what_is_stored(home):
    body = f"""
        import threading
        import pendulum
        from airflow.decorators import task
        from airflow.datasets import Dataset

        class Own(BashOperator):
            pass

        Own(task_id="own", bash_command="true", on_success_callback=lambda context: None).lock = threading.Lock()

        @task.virtualenv(outlets=[Dataset("s3://b/k")], inherit_env=False)
        def everything(dag, task, dag_run, macros, conf, outlets, execution_date, **rest):
            from airflow.hooks.base import BaseHook
            from airflow.models import Variable
            assert task.dag is dag and "ti" not in rest and rest["triggering_dataset_events"] == {{}}
            return [
                dag.get_task("own").task_type, dag.get_task("own").bash_command, task.task_id, dag_run.conf,
                [each.state for each in dag_run.get_task_instances() if each.task_id == "everything"],
                macros.ds_add(rest["ds"], 1), conf.getint("core", "parallelism"), outlets[0].uri,
                execution_date.add(days=1).isoformat(), Variable.get("colour"), Variable.get("shape"),
                BaseHook.get_connection("db").host,
            ]

        @task.external_python(python={sys.executable!r}, expect_airflow=False)
        async def few(moment, dag=None, params=None):
            return [dag, params, moment.add(months=6)]

        @task
        def zone(answer):
            return [*answer[:2], answer[2].isoformat()]

        paris = pendulum.datetime(2024, 1, 1, tz="Europe/Paris")
        report(everything().operator, zone(few(paris)).operator)
    """
    write_dag(home, "d", body, arguments="schedule_interval=None, params={'p': 1}")
    home.run("variables", "set", "colour", "blue")
    home.run("connections", "add", "db", "--conn-uri", "postgres://warehouse")
    home.env |= {"AIRFLOW_VAR_SHAPE": "round", "AIRFLOW__CORE__PARALLELISM": "7"}
    assert set(run_dag(home, "d").values()) == {"success"}
    assert reported(home) == {
        "everything": [
            *("Own", "true", "everything", {}, ["running"], "2024-03-06", 7, "s3://b/k"),
            *("2024-03-06T00:00:00+00:00", "blue", "round", "warehouse"),
        ],
        "zone": [None, {"p": 1}, "2024-07-01T00:00:00+02:00"],
    }


def test_uv_fills_a_virtualenv_and_a_variable_has_it_built_again(home):
    with zipfile.ZipFile(home.out / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    body = """
        from airflow.decorators import task

        @task.virtualenv(requirements="tiny", index_urls=[], pip_install_options=["--find-links", OUT],
                         system_site_packages=False, venv_cache_path=OUT + "/cache")
        def installed():
            import importlib.metadata, sys
            return [importlib.metadata.distribution("tiny").read_text("INSTALLER").strip(), sys.prefix]

        report(installed().operator)
    """
    write_dag(home, "d", body)
    home.env["PATH"] = f"{os.path.dirname(sys.executable)}:{home.env['PATH']}"
    home.env |= {"AIRFLOW__STANDARD__VENV_INSTALL_METHOD": "uv", "UV_CACHE_DIR": str(home.out / "uv")}
    run_dag(home, "d")
    installer, first = reported(home)["installed"]
    home.run("variables", "set", "python_virtualenv_operator_cache_key", "2")
    run_dag(home, "d")
    assert (installer, reported(home)["installed"][1] == first) == ("uv", False)


def test_an_asset_sensor_counts_the_events_between_its_bounds(home):
    body = """
        from airflow.providers.standard.sensors.asset import AssetEventSensor, LogicalDate, RunStart
        from airflow.sdk import Asset, task

        orders = Asset("orders")

        @task(outlets=[orders])
        def produce(number, outlet_events):
            outlet_events[orders].extra = {"n": number}

        def sensor(task_id, **options):
            options = {"after": LogicalDate(), "timeout": 0, "soft_fail": True} | options
            return AssetEventSensor(task_id=task_id, asset=orders, **options)

        def odd(events):
            return [event.extra["n"] for event in events if event.extra["n"] % 2]

        found = [
            sensor("success_last", ascending=False, limit=1, timeout=20, poke_interval=0.05,
                   process_result=lambda events: [event for event in events if event.created_dagruns]),
            sensor("success_odd", process_result=odd, expected_count=2, count_policy="exact", after="{{ ts }}"),
        ]
        missing = [
            sensor("skipped_too_many", expected_count=2, count_policy="exact"),
            sensor("skipped_too_few", expected_count=4),
            sensor("skipped_too_late", before=LogicalDate(offset=timedelta(days=1))),
            sensor("skipped_too_early", after=RunStart(offset=timedelta(days=1))),
        ]
        produce(1) >> produce(2) >> produce(3) >> [*found, *missing]
        report(*found)
    """
    write_dag(home, "d", body)
    write_dag(
        home, "consumer", 'EmptyOperator(task_id="t")', arguments="schedule=[__import__('airflow').Asset('orders')]"
    )
    start(home, "d", "consumer", AIRFLOW__ETESIAN__DIALECT="3")
    home.run("dags", "trigger", "d", "--run-id", "r", "--logical-date", DAY)
    home.finished_runs("d")
    as_named(home.states("d"))
    values = reported(home)
    [event] = values["success_last"]
    assert (values["success_odd"], event["extra"], event["asset"]["name"]) == ([1, 3], {"n": 3}, "orders")
    assert (event["source_run_id"], event["timestamp"][-1]) == ("r", "Z")
    assert [run["dag_id"] for run in event["created_dagruns"]] == ["consumer"]


def test_a_triggered_run_waits_for_its_run_after(home):
    body = """
        from airflow.sdk.exceptions import DagRunTriggerException

        def order():
            raise DagRunTriggerException(
                trigger_dag_id="child", dag_run_id="raised", conf={"a": 1}, reset_dag_run=False, deferrable=False,
                skip_when_already_exists=False, wait_for_completion=True, allowed_states=["success"],
                failed_states=["failed"], poke_interval=0.05)

        later = TriggerDagRunOperator(task_id="later", trigger_dag_id="child", trigger_run_id="later",
                                      run_after="2100-01-01T00:00:00+00:00")
        later >> PythonOperator(task_id="raises", python_callable=order)
    """
    write_dag(home, "child", 'EmptyOperator(task_id="t")')
    write_dag(home, "d", body)
    start(home, "d", "child", AIRFLOW__ETESIAN__DIALECT="3")
    home.run("dags", "trigger", "d")
    assert home.finished_runs("d")[0]["state"] == "success"
    runs = {run["run_id"]: run for run in home.runs("child")}
    assert (runs["raised"]["state"], runs["later"]["state"]) == ("success", "queued")
    assert (runs["later"]["run_after"][:10], runs["later"]["logical_date"] or None) == ("2100-01-01", None)


@each_way
def test_an_external_sensor_leaves_the_ids_of_the_runs_that_it_found(home, way):
    write_dag(home, "other", 'EmptyOperator(task_id="t")')
    write_dag(
        home, "d", 'report(ExternalTaskSensor(task_id="s", external_dag_id="other"), key="external_run_ids")', way
    )
    run_dag(home, "other")
    run_dag(home, "d")
    assert reported(home, "external_run_ids") == {"s": [home.runs("other")[0]["run_id"]]}


def test_a_sensor_starts_from_its_trigger(home):
    body = """
        FileSensor(task_id="success_file", filepath=OUT + "/{{ ds }}", deferrable=True, start_from_trigger=True)
        DateTimeSensorAsync(task_id="success_time", target_time="{{ ds }}", start_from_trigger=True)
    """
    write_dag(home, "d", body, "python")
    (home.out / DAY).touch()
    as_named(run_dag(home, "d"))


def test_a_subclass_of_the_hitl_trigger_polls_for_the_answer(home):
    home.write(
        "own_trigger.py",
        """
        from airflow.providers.standard.triggers.hitl import HITLTrigger

        class Own(HITLTrigger):
            def serialize(self):
                return "own_trigger.Own", super().serialize()[1]
        """,
    )
    body = """
        from airflow.sdk import BaseOperator
        from airflow.sdk.execution_time.hitl import upsert_hitl_detail
        from own_trigger import Own

        class Ask(BaseOperator):
            def execute(self, context):
                question = {"options": ["a", "b"], "defaults": ["b"], "params": {"n": 1}}
                upsert_hitl_detail(context["ti"].id, subject="?", **question)
                until = datetime.now(timezone.utc) if self.task_id == "late" else None
                trigger = Own(ti_id=context["ti"].id, timeout_datetime=until, poke_interval=0.05, **question)
                self.defer(trigger=trigger, method_name="answered")

            def answered(self, context, event):
                return [event[name] for name in ("chosen_options", "params_input", "responded_by_user", "timedout")]

        report(Ask(task_id="late"), Ask(task_id="asked"))
    """
    write_dag(home, "d", body)
    start(home, "d")
    home.run("dags", "trigger", "d", "--run-id", "r")
    home.until(lambda: "asked" in {row["task_id"] for row in home.rows("approvals", "list")})
    home.run("approvals", "respond", "d", "r", "asked", "a", "--user", "ana", "--params", '{"n": 2}')
    home.finished_runs("d")
    ana = {"id": "ana", "name": "ana"}
    assert reported(home) == {"late": [["b"], {"n": 1}, None, True], "asked": [["a"], {"n": 2}, ana, False]}
    assert {row["state"] for row in home.rows("approvals", "list", "d", "r", "--all")} == {"answered"}
