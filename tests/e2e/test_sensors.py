"""Sensors end alike whether the engine waits, Python hands the wait over, or the process pokes."""

import pytest
from operator_kit import DAY, as_named, each_way, run_dag, start, write_dag

QUICK = 'schedule=None, default_args={"poke_interval": 0.05, "timeout": 0.3}'
PATIENT = 'schedule=None, default_args={"poke_interval": 0.05, "timeout": 60}'

UPSTREAM = """
    EmptyOperator(task_id="good")
    BashOperator(task_id="bad", bash_command="false")
    BashOperator(task_id="passed", bash_command="exit 99")
    with TaskGroup("fine"):
        EmptyOperator(task_id="one")
        with TaskGroup("inner"):
            EmptyOperator(task_id="two")
    with TaskGroup("mixed"):
        EmptyOperator(task_id="one")
        BashOperator(task_id="two", bash_command="false")
"""
HELD = 'BashOperator(task_id="held", bash_command="until [ -e $OUT/go ]; do sleep 0.02; done; exit $(cat $OUT/go)")'


def release(home, status=0):
    (home.out / "draft").write_text(str(status))
    (home.out / "draft").rename(home.out / "go")


def poked_in_python(home, task_id):
    [log] = home.path.glob(f"logs/*/*/task_id={task_id}/*.log")
    return "Success criteria met" in log.read_text()


def waiting(home, dag_id):
    return lambda: (
        home.runs(dag_id) and set(home.states(dag_id).values()) <= {"running", "deferred", "up_for_reschedule"}
    )


@each_way
def test_external_task_sensor(home, way):
    write_dag(home, "upstream", UPSTREAM)
    run_dag(home, "upstream")
    body = """
        def sense(task_id, task=None, external_dag_id="upstream", **arguments):
            ExternalTaskSensor(task_id=task_id, external_dag_id=external_dag_id, external_task_id=task,
                               **{"execution_delta": timedelta(days=1), **arguments})

        # With this long a timeout, only a verdict ends the sensor.
        now = {"timeout": 600}
        sense("success_task", "good", timeout=0)
        sense("success_templated", "{{ 'go' ~ 'od' }}", "{{ 'upstream' }}")
        sense("success_tasks", external_task_ids=["good", "passed"], allowed_states=["success", "skipped"])
        sense("success_group", external_task_group_id="fine", check_existence=True)
        sense("success_dag", allowed_states=["failed"])
        sense("success_deferred", "good", deferrable=True)
        sense("success_function", "good", execution_delta=None, execution_date_fn=lambda day: day - timedelta(days=1))
        sense("success_keywords", "good", execution_delta=None,
              execution_date_fn=lambda logical_date, ds, **_: [datetime(2024, 3, int(ds[-1]) - 1, tzinfo=timezone.utc)])
        sense("failed_one_date_missing", "good", execution_delta=None,
              execution_date_fn=lambda day: [day, day - timedelta(days=1)])
        sense("failed_other_date", "good", execution_delta=timedelta(hours=23))
        sense("failed_one_of_tasks_missing", external_task_ids=["good", "absent"])
        sense("failed_by_timeout", "bad", never_fail=True)
        sense("skipped_by_timeout", "bad", soft_fail=True, mode="reschedule")
        sense("skipped_by_deferred_timeout", "bad", never_fail=True, deferrable=True)
        sense("failed_state", external_task_ids=["good", "bad"], failed_states=["failed"], **now)
        sense("failed_group", external_task_group_id="mixed", allowed_states=["skipped"],
              failed_states=["failed", "success"], **now)
        sense("failed_dag", failed_states=["failed"], **now)
        sense("failed_before_skipped", external_task_ids=["bad", "passed"], failed_states=["failed"],
              skipped_states=["skipped"], **now)
        sense("skipped_state", "passed", skipped_states=["skipped"], **now)
        sense("skipped_softly", "bad", failed_states=["failed"], soft_fail=True, **now)
        sense("skipped_never_failing", "bad", failed_states=["failed"], never_fail=True, **now)
        sense("failed_twice_named", external_task_ids=["good", "good"], **now)
        sense("failed_by_execution_timeout", "bad", execution_timeout=timedelta(seconds=0.3), **now)
    """
    write_dag(home, "sensing", body, way, QUICK)
    states = run_dag(home, "sensing", "2024-03-06")
    assert poked_in_python(home, "success_task") == (way != "native")
    as_named(states)


@each_way
@pytest.mark.parametrize(("dialect", "state"), [("2", "skipped"), ("3", "failed")])
def test_one_task_decides_for_its_group_only_in_dialect_2(home, way, dialect, state):
    home.env["AIRFLOW__ETESIAN__DIALECT"] = dialect
    write_dag(home, "upstream", UPSTREAM)
    run_dag(home, "upstream")
    body = """
        from airflow.triggers.external_task import WorkflowTrigger

        class Triggered(ExternalTaskSensor):
            def execute(self, context):
                trigger = WorkflowTrigger("upstream", logical_dates=[context["logical_date"]], poke_interval=0.05,
                                          external_task_group_id="mixed", allowed_states=["success"],
                                          skipped_states=["failed"])
                self.defer(trigger=trigger, method_name="resume", timeout=timedelta(seconds=5))

            def resume(self, context, event):
                note("status", event["status"])

        mixed = {"external_dag_id": "upstream", "external_task_group_id": "mixed"}
        ExternalTaskSensor(task_id="one", skipped_states=["failed"], **mixed)
        ExternalTaskSensor(task_id="all", allowed_states=["skipped"], skipped_states=["failed", "success"], **mixed)
        if WITH_TRIGGER:
            Triggered(task_id="trigger", **mixed)
    """
    write_dag(home, "sensing", body.replace("WITH_TRIGGER", str(way == "python")), way, QUICK)
    states = run_dag(home, "sensing")
    assert (states["one"], states["all"]) == (state, "skipped")
    if way == "python":
        assert states["trigger"] == ("success" if dialect == "2" else "failed")
        assert home.lines("status") == (["skipped"] if dialect == "2" else [])


@each_way
def test_a_mistyped_reference_fails_at_once_and_is_named(home, way):
    write_dag(home, "upstream", UPSTREAM)
    body = """
        def sense(task_id, external_dag_id="upstream", timeout=600, **arguments):
            ExternalTaskSensor(task_id=task_id, external_dag_id=external_dag_id, check_existence=True, soft_fail=True,
                               poke_interval=0.05, timeout=timeout, **arguments)

        sense("failed_task", external_task_id="goood")
        sense("failed_group", external_task_group_id="fien")
        sense("failed_dag", "upstraem")
        sense("skipped_after_waiting", external_task_id="good", timeout=0.3)
    """
    write_dag(home, "sensing", body, way)
    home.run("dags", "reserialize")
    result = home.run("dags", "test", "sensing", DAY, status=1)
    as_named(home.states("sensing"))
    for typo in ("'goood'", "'fien'", "'upstraem'"):
        assert typo in result.stdout + result.stderr


@each_way
def test_file_sensor(home, way):
    for name in ("deep/er/風.csv", "hidden/.partial", "a[1].txt"):
        (home.out / name).parent.mkdir(parents=True, exist_ok=True)
        (home.out / name).touch()
    (home.out / "hollow/inside").mkdir(parents=True)
    home.env["AIRFLOW_CONN_INBOX"] = f'{{"conn_type": "fs", "extra": {{"path": "{home.out}"}}}}'
    body = """
        def sense(task_id, filepath, fs_conn_id="inbox", **arguments):
            FileSensor(task_id=task_id, filepath=filepath, fs_conn_id=fs_conn_id, **arguments)

        sense("success_glob", "deep/*/?.csv")
        sense("success_folder", "deep")
        sense("success_folder_of_hidden", "hidden")
        sense("success_recursive", "**/*.csv", recursive=True)
        sense("success_recursive_no_folder", "**/*.txt", recursive=True)
        sense("success_escaped", "a[[]1].txt")
        sense("success_absolute", OUT + "/deep")
        sense("success_default_connection", OUT + "/deep", "fs_default")
        sense("failed_not_recursive", "**/*.csv")
        sense("failed_hidden", "hidden/*")
        sense("failed_hollow", "hollow")
        sense("failed_braces", "{deep,other}")
        sense("failed_connection", OUT + "/deep", "absent", timeout=600)
        for mode in ("poke", "reschedule"):
            sense(f"success_arriving_{mode}", "{{ ds }}.csv", mode=mode, timeout=60)
        sense("success_arriving_deferred", "{{ ds }}.csv", deferrable=True, timeout=60)
        BashOperator(task_id="deliver", bash_command="sleep 0.5; touch $OUT/{{ ds }}.csv")
    """
    write_dag(home, "files", body, way, QUICK)
    states = run_dag(home, "files")
    assert poked_in_python(home, "success_folder") == (way != "native")
    as_named(states)


@each_way
def test_time_sensors(home, way):
    body = """
        from datetime import time as clock
        from airflow.sensors.time_delta import WaitSensor
        from airflow.sensors.time_sensor import TimeSensor
        from airflow.sensors.weekday import DayOfWeekSensor

        second = timedelta(seconds=1)
        soon = PythonOperator(task_id="soon", python_callable=lambda: str(datetime.now(timezone.utc) + second))
        target = "{{ ti.xcom_pull(task_ids='soon') }}"

        def check(moment):
            assert datetime.now(timezone.utc) >= datetime.fromisoformat(moment)

        for sensor in (
            DateTimeSensor(task_id="success_soon", target_time=target, timeout=60),
            DateTimeSensorAsync(task_id="success_past_its_timeout", target_time=target, timeout=0),
        ):
            soon >> sensor >> PythonOperator(task_id=f"{sensor.task_id}_late", python_callable=check, op_args=[target])
        DateTimeSensor(task_id="success_naive", target_time=datetime(2024, 1, 1))
        DateTimeSensor(task_id="success_spelling", target_time="{{ ds_nodash }}")
        DateTimeSensor(task_id="failed_far", target_time="2999-01-01")
        DateTimeSensor(task_id="failed_nonsense", target_time="{{ 'soon' }}", timeout=600)
        TimeDeltaSensor(task_id="success_elapsed", delta=timedelta(hours=1))
        TimeDeltaSensor(task_id="skipped_far", delta=timedelta(days=100_000), soft_fail=True, deferrable=True)
        TimeSensor(task_id="success_midnight", target_time=clock.min)
        WaitSensor(task_id="success_wait", time_to_wait=timedelta(seconds=0.5))
        DayOfWeekSensor(task_id="success_tuesday", week_day="Tuesday", use_task_logical_date=True)
        DayOfWeekSensor(task_id="failed_monday", week_day="Monday", use_task_logical_date=True)
    """
    write_dag(home, "times", body, way, QUICK)
    states = run_dag(home, "times")
    assert poked_in_python(home, "success_elapsed") == (way != "native")
    as_named(states)


def test_code_that_follows_a_wait_runs(home):
    body = """
        class Picky(FileSensor):
            def poke(self, context):
                note("pokes", "poke")
                return super().poke(context) and len(open(OUT + "/pokes").readlines()) >= 3

        class Resuming(FileSensor):
            def execute_complete(self, context, event=None):
                note("after", f"resumed {event}")

        def inside(**context):
            FileSensor(task_id="inner", filepath=OUT + "/go", poke_interval=0.05).execute(context)
            note("after", "inside")

        Picky(task_id="success_picky", filepath=OUT + "/pokes")
        Resuming(task_id="success_resuming", filepath=OUT + "/go", deferrable=True)
        FileSensor(task_id="success_hooked", filepath=OUT + "/go", post_execute=lambda *_, **__: note("after", "hook"))
        PythonOperator(task_id="success_inside", python_callable=inside)
        BashOperator(task_id="deliver", bash_command="sleep 1; touch $OUT/go")
    """
    write_dag(home, "after", body, arguments=PATIENT)
    as_named(run_dag(home, "after"))
    assert len(home.lines("pokes")) == 3
    assert sorted(home.lines("after")) == ["hook", "inside", "resumed True"]


def test_a_date_function_that_looks_things_up_is_asked_at_every_poke(home):
    write_dag(home, "upstream", UPSTREAM)
    run_dag(home, "upstream")
    body = f"""
        from airflow.models import Variable

        def chosen_day(_):
            day = Variable.get("day", "2000-01-01")
            Variable.set("day", "{DAY}")
            return datetime.fromisoformat(day + "T00:00:00+00:00")

        ExternalTaskSensor(task_id="success_second_poke", external_dag_id="upstream", external_task_id="good",
                           execution_date_fn=chosen_day, poke_interval=0.05, timeout=20)
    """
    write_dag(home, "sensing", body)
    as_named(run_dag(home, "sensing"))


def test_a_timeout_counts_across_reschedules_and_caps_the_backoff(home):
    body = """
        from airflow.sensors.python import PythonSensor

        def never(ti):
            note(ti.task_id, ti.try_number)

        PythonSensor(task_id="failed_rescheduled", python_callable=never, mode="reschedule", retries=1)
        PythonSensor(task_id="failed_backoff", python_callable=never, exponential_backoff=True, poke_interval=3600)
    """
    write_dag(home, "timing", body, arguments=QUICK)
    as_named(run_dag(home, "timing"))
    assert set(home.lines("failed_rescheduled")) == {"1"}
    assert len(home.lines("failed_backoff")) <= 3


def test_service_a_rescheduled_sensor_succeeds_on_its_first_try(home):
    body = """
        from airflow.sensors.python import PythonSensor

        def twentieth(ti):
            note(ti.task_id, ti.try_number)
            return len(open(f"{OUT}/{ti.task_id}").readlines()) == 20

        for number in range(3):
            PythonSensor(task_id=f"success_{number}", python_callable=twentieth, mode="reschedule", poke_interval=0)
    """
    write_dag(home, "again", body)
    start(home, "again")
    home.run("dags", "trigger", "again")
    home.finished_runs("again")
    as_named(home.states("again"))
    assert [home.lines(f"success_{number}") for number in range(3)] == [["1"] * 20] * 3


@pytest.mark.parametrize("way", ["native", "python"])
def test_service_waiting_sensors_hold_no_slot_and_wake_on_the_event(home, way):
    write_dag(home, "upstream", 'with TaskGroup("all"):\n    BashOperator(task_id="work", bash_command="true")')
    body = """
        targets = {"external_task_id": "all.work"}, {"external_task_ids": ["all.work"]}, {}
        for number, target in enumerate([*targets, {"external_task_group_id": "all"}]):
            ExternalTaskSensor(task_id=f"success_{number}", external_dag_id="upstream", poke_interval=3600, **target)
    """
    write_dag(home, "sensing", body, way)
    start(home, "sensing", "upstream", AIRFLOW__CORE__PARALLELISM="4")
    home.run("dags", "trigger", "sensing", "--logical-date", DAY)
    home.until(waiting(home, "sensing"))
    home.run("dags", "trigger", "upstream", "--logical-date", DAY)
    home.finished_runs("sensing")
    as_named(home.states("sensing"))


@pytest.mark.parametrize("way", ["native", "python"])
def test_service_a_wait_survives_a_restart_and_sees_a_later_failure(home, way):
    write_dag(home, "upstream", HELD)
    body = """
        for mode in ("poke", "reschedule"):
            ExternalTaskSensor(task_id=f"failed_{mode}", external_dag_id="upstream", external_task_id="held",
                               failed_states=["failed"], mode=mode, poke_interval=3600)
        ExternalTaskSensor(task_id="success_deferred", external_dag_id="upstream", allowed_states=["failed"],
                           deferrable=True)
    """
    write_dag(home, "sensing", body, way)
    start(home, "sensing", "upstream")
    for dag_id in ("upstream", "sensing"):
        home.run("dags", "trigger", dag_id, "--logical-date", DAY)
    expected = {"failed_poke": "running", "failed_reschedule": "up_for_reschedule", "success_deferred": "deferred"}
    home.until(lambda: home.states("sensing") == expected)
    home.stop()
    start(home)
    assert home.states("sensing") == expected
    release(home, 1)
    home.finished_runs("sensing")
    as_named(home.states("sensing"))


def test_service_a_rerun_of_the_awaited_task_wakes_the_sensor(home):
    write_dag(home, "upstream", 'BashOperator(task_id="bad", bash_command="exit $(cat $OUT/go)")')
    body = 'ExternalTaskSensor(task_id="success_a", external_dag_id="upstream", external_task_id="bad")'
    write_dag(home, "sensing", body)
    release(home, 1)
    start(home, "sensing", "upstream")
    for dag_id in ("upstream", "sensing"):
        home.run("dags", "trigger", dag_id, "--logical-date", DAY)
    home.finished_runs("upstream")
    home.until(waiting(home, "sensing"))
    release(home, 0)
    home.run("tasks", "clear", "upstream", "--yes")
    home.finished_runs("sensing")
    as_named(home.states("sensing"))


def test_service_clearing_a_marker_clears_the_other_dags_task(home):
    parent = """
        BashOperator(task_id="make", bash_command="true") >> ExternalTaskMarker(
            task_id="marker", external_dag_id="child", external_task_id="wait")
    """
    child = """
        sensor = ExternalTaskSensor(task_id="wait", external_dag_id="parent", external_task_id="marker")
        sensor >> BashOperator(task_id="use", bash_command="echo used >> $OUT/uses")
    """
    write_dag(home, "parent", parent)
    write_dag(home, "child", child)
    start(home, "parent", "child")
    for dag_id in ("parent", "child"):
        home.run("dags", "trigger", dag_id, "--logical-date", DAY)
    home.finished_runs("child")
    home.run("tasks", "clear", "parent", "--task-regex", "make", "--downstream", "--yes")
    home.until(lambda: home.lines("uses") == ["used", "used"])


def test_a_rescheduled_sensors_timeout_spans_its_tries(home):
    body = """
        from airflow.sensors.python import PythonSensor

        def poke(ti):
            note("pokes", ti.try_number)
            if ti.try_number == 1 and ti.get_first_reschedule_date():
                raise ConnectionError("a passing fault")

        PythonSensor(task_id="failed_late", python_callable=poke, mode="reschedule", poke_interval=0.05, timeout=6,
                     retries=2, retry_delay=6)
    """
    write_dag(home, "d", body)
    as_named(run_dag(home, "d"))
    assert home.lines("pokes") == ["1", "1", "2"]
