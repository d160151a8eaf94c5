"""A restart in other surroundings: what they change is loaded again, and nothing is lost meanwhile."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from api_kit import Api
from cpp_kit import QUICK
from service_kit import PREAMBLE, daily, expect_all_succeed, release, start, started, write_dag

# With SLOW set, its import lasts until the test lets it end.
CONSUMERS = """
while "SLOW" in os.environ and not os.path.exists(os.environ["OUT"] + "/loaded"):
    time.sleep(0.02)
for dag_id, schedule in ("by_asset", [Asset("orders")]), ("by_order", None):
    with DAG(dag_id, schedule=schedule, is_paused_upon_creation=False):
        step(dag_id + os.environ.get("SLOW", ""))
"""
PRODUCER = """
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    export = step("export", hold=True, outlets=[Asset.ref(name="orders")])
    export >> TriggerDagRunOperator(task_id="order", trigger_dag_id="by_order")
"""


def test_a_dag_that_waits_to_be_loaded_again_misses_no_event_or_trigger(home):
    home.write("consumers.py", PREAMBLE + CONSUMERS)
    write_dag(home, "producer", 'schedule="@once"', PRODUCER)
    start(home, "by_asset")
    started(home, 1)
    home.stop()
    release(home)
    home.start(env={"SLOW": "_anew"})
    api = Api(home)
    run = "dags/producer/dagRuns/" + api.get("dags/producer/dagRuns")["dag_runs"][0]["dag_run_id"]
    home.until(lambda: api.states(run) == {"export": "success", "order": "running"})
    with ThreadPoolExecutor() as threads:
        posted = threads.submit(api.post, "dags/by_order/dagRuns", {"logical_date": None})
        assert not wait([posted], timeout=0.5).done
        (home.out / "loaded").touch()
        posted.result()

    for dag_id, runs in ("producer", 1), ("by_asset", 1), ("by_order", 2):
        expect_all_succeed(home, dag_id, runs)
    assert sorted(home.lines("started")) == ["by_asset_anew", "by_order_anew", "by_order_anew", "export"]


def test_a_yaml_dag_follows_a_changed_setting(home):
    home.write("d.yml", "d:\n  tasks:\n    t: {operator: bash, bash_command: 'true'}\n")
    home.run("dags", "list")
    start(home, "d", default_task_retries=3)
    api = Api(home)
    home.until(lambda: api.get("dags/d/tasks/t")["retries"] == 3)


@pytest.mark.parametrize(
    ("value", "before", "expected"),
    # Only one thing differs in each, or a reload for another would hide it. The link is swapped in all.
    [
        ("datetime(2024, 1, 1).timestamp()", lambda out: {"env": {"TZ": "Asia/Tokyo"}}, "1704067200.0"),
        ("os.path.basename(os.getcwd())", lambda out: {"cwd": out}, "home"),
        ("__import__('rates').RATE", lambda out: {"env": {"PYTHONPATH": str(out / "old")}}, "new"),
        ("os.readlink(os.environ['OUT'] + '/current')", lambda out: {}, "new"),
    ],
)
def test_a_native_task_has_no_value_from_before_the_restart(home, value, before, expected):
    body = f"""
        V = {value}
        step("native", then=f"echo {{V}} >> $OUT/seen")
        PythonOperator(task_id="python", python_callable=lambda: note("seen", V))
    """
    write_dag(home, "d", body=body)
    for name in ("old", "new"):
        (home.out / name).mkdir()
        (home.out / name / "rates.py").write_text(f"RATE = {name!r}")
    (home.out / "current").symlink_to("old")
    home.env |= {"TZ": "UTC", "PYTHONPATH": str(home.out / "new")}
    assert home.spawn("dags", "list", **before(home.out)).wait(timeout=60) == 0
    (home.out / "current").unlink()
    (home.out / "current").symlink_to("new")

    home.start()
    home.run("dags", "trigger", "d")
    expect_all_succeed(home, "d")
    assert home.lines("seen") == [expected] * 2


def test_a_timeout_does_not_count_the_wait_for_a_scheduler_that_is_away(home):
    body = """
    def ask():
        from airflow.sdk import Variable
        note("started", "ask")
        while not os.path.exists(os.environ["OUT"] + "/go"):
            time.sleep(0.02)
        note("answers", Variable.get("colour"))
        time.sleep(600)
    PythonOperator(task_id="ask", python_callable=ask, execution_timeout=timedelta(seconds=5))
    """
    home.run("variables", "set", "colour", "teal")
    write_dag(home, "d", daily(1), body)
    start(home, "d", killed_task_cleanup_time=1)
    started(home, 1)
    home.stop(signal.SIGKILL)
    release(home)
    time.sleep(7)
    home.start()

    home.finished_runs("d")
    assert home.lines("answers") == ["teal"]
    assert "ran past its execution_timeout" in home.run("tasks", "logs", "d", "ask").stdout


CPP_WAITER = r"""
    #include <etesian/etesian.hpp>
    #include <cstdlib>
    #include <fstream>
    #include <thread>
    void ask(etesian::Context& context) {
      if (std::system("touch $OUT/waiting; until [ -e $OUT/frozen ]; do sleep 0.02; done") != 0) return;
      const std::string value = context.variable("stage");
      std::ofstream(std::getenv("OUT") + std::string("/answers")) << value << "\n";
      std::this_thread::sleep_for(std::chrono::minutes(10));
    }
    etesian::Dag job() {
      etesian::Dag dag("job");
      dag.add(etesian::task("ask", ask).with({.execution_timeout = std::chrono::seconds(4)}));
      return dag;
    }
    ETESIAN_DAGS(job);
"""


def test_a_timeout_does_not_count_a_cpp_function_s_wait_for_the_scheduler(home):
    home.env |= QUICK | {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False"}
    home.write("job.cpp", CPP_WAITER)
    home.run("dags", "list", timeout=300)
    home.run("variables", "set", "stage", "live")
    start(home, "job")
    home.run("dags", "trigger", "job")
    home.until((home.out / "waiting").exists)
    home.service.send_signal(signal.SIGSTOP)
    (home.out / "frozen").touch()
    time.sleep(5)
    home.service.send_signal(signal.SIGCONT)

    assert home.finished_runs("job")[0]["state"] == "failed"
    assert home.lines("answers") == ["live"]
    assert "AirflowTaskTimeout: timed out after 4 s" in home.run("tasks", "logs", "job", "ask").stdout


def test_a_timeout_does_not_count_a_subprocess_s_wait_for_the_scheduler(home):
    body = """
    then = "airflow dags pause other && echo paused >> $OUT/answers; sleep 600"
    limit = timedelta(seconds=8)
    step("native", hold=True, then=then, execution_timeout=limit)
    # A hook leaves it to Python, and `env` takes away the variable that names its attempt.
    env = {name: os.environ[name] for name in ("OUT", "PATH")}
    step("python", hold=True, then=then, execution_timeout=limit, env=env, pre_execute=lambda context: None)
    """
    write_dag(home, "other")
    write_dag(home, "d", daily(1), body)
    start(home, "d", "other")
    started(home, 2)
    home.service.send_signal(signal.SIGSTOP)
    release(home)
    time.sleep(9)
    home.service.send_signal(signal.SIGCONT)

    home.finished_runs("d")
    assert home.lines("answers") == ["paused", "paused"]
    assert "timed out after 8" in home.run("tasks", "logs", "d", "native").stdout
    assert "ran past its execution_timeout" in home.run("tasks", "logs", "d", "python").stdout
