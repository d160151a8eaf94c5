"""C++ tasks, run by the real engine. The DAGs are in cpp/dags.cpp."""

import signal

import pytest
from cpp_kit import install_program, remove_python, stored

DATE = "2024-03-05"


@pytest.fixture
def home(home, tmp_path_factory, request):
    """It has no Python, unless the test's name says so."""
    install_program(home, tmp_path_factory)
    if "python" not in request.node.name:
        remove_python(home)
    return home


def errors(home):
    return dict(stored(home, "SELECT task_id, error FROM task_instance WHERE state = 'failed'"))


def test_a_function_reads_its_context_and_secrets_are_masked(home):
    home.run("variables", "set", "stage", "prod")
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter22@example.test:5432/?mode=ro")
    result = home.run("dags", "test", "reads_context", DATE, "--conf", '{"limit": 8, "who": "ana"}')
    assert home.lines("context") == [f"reads_context describe {DATE} 8 prod example.test 5432 ro ana"]
    assert home.lines("shown") == ["8 7 ${8}"]
    assert "password ***" in result.stdout
    assert home.run("variables", "get", "written").stdout == "東京\n"


def test_a_function_never_gets_the_answer_of_a_process_that_it_forked(home):
    home.run("variables", "set", "own", "mine")
    home.run("variables", "set", "other", "theirs")
    home.run("dags", "test", "forks")
    assert home.lines("read") == ["mine"] * 40


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((), "there is no Connection 'db'"),
        (("-t", '{"limit": "many"}'), """param 'limit': it is the string "many" where int is needed"""),
    ],
)
def test_tasks_test_says_what_a_function_lacks(home, arguments, error):
    result = home.run("tasks", "test", "reads_context", "describe", DATE, *arguments, status=1)
    assert error in result.stdout


def test_each_way_of_ending_is_one_task_s_and_calls_back(home):
    result = home.run("dags", "test", "endings", status=1)
    failed = {
        "crashes": "the program was killed by SIGSEGV",
        "exits": "the program exited with status 0",
        "fatal": "Fatal: revoked",
        "hangs": "AirflowTaskTimeout: timed out after 0.2 s",
    }
    assert errors(home) == failed
    others = {"retried": "success", "skips": "skipped", "fine": "success"}
    assert home.states("endings") == dict.fromkeys(failed, "failed") | others
    events = failed | {"retried": "std::runtime_error: not yet", "skips": "no rows"}
    assert sorted(home.lines("events")) == sorted(
        [*(f"{task}: {why}" for task, why in events.items()), "the run failed"]
    )
    assert "last words" in result.stdout
    home.until(lambda: not home.processes())


def test_a_missing_or_ill_typed_xcom_fails_the_task_that_takes_it(home):
    home.run("dags", "test", "bad_xcoms", status=1)
    assert errors(home) == {
        f"{kind}_of_{source}": f"task '{kind}_of_{source}' cannot read int "
        f"from XCom 'return_value' of task '{source}': it is {found} where int is needed"
        for kind in ("function", "bash")
        for source, found in (("word", 'the string "ten"'), ("absent", "missing"))
    }
    assert home.lines("tolerant") == ["none"]


def test_functions_and_commands_are_mapped_and_reduced(home):
    home.run("dags", "test", "mapping")
    assert home.lines("reduced") == ["[3, 30, 4, 40] [3, 4]"]
    assert sorted(home.lines("pairs")) == ["a b1", "a b2", "ç'd1", "ç'd2"]


def test_an_empty_list_skips_and_a_long_one_fails_its_producer(home):
    home.run("dags", "test", "mapping", DATE, "--conf", '{"count": 0}')
    assert home.states("mapping")["measure"] == "skipped"
    home.run("dags", "test", "mapping", DATE, "--conf", '{"count": 1025}', status=1)
    assert "1025 items, and [core] max_map_length is 1024" in errors(home)["list"]


def test_what_only_jinja_can_render_goes_to_python(home):
    home.run("dags", "reserialize")
    home.run("dags", "test", "needs_jinja", DATE)
    assert home.lines("looped") == ["01 [-4] 0.5 run.sh"]
    assert {task for task, state in home.states("needs_jinja").items() if state != "success"} == {"external"}
    assert len(home.runs("same")) == 1
    assert "echo 10" in home.run("tasks", "render", "same", "create", DATE).stdout
    home.run("tasks", "render", "same", "add", DATE)


def test_python_listeners_hear_of_a_function(home):
    home.write(
        "../plugins/audit.py",
        """
        import os, sys
        from airflow.listeners import hookimpl
        from airflow.plugins_manager import AirflowPlugin

        def note(*words):
            with open(os.environ["OUT"] + "/heard", "a") as file:
                print(*words, file=file)

        @hookimpl
        def on_task_instance_running(task_instance):
            note(task_instance.task_id, "running")

        @hookimpl
        def on_dag_run_success(dag_run):
            note(dag_run.dag_id, "success")

        class Audit(AirflowPlugin):
            name = "audit"
            listeners = [sys.modules[__name__]]
        """,
    )
    home.run("dags", "test", "triggered")
    assert home.lines("heard") == ["show running", "triggered success"]


def test_sensors_wait_in_the_service_and_a_trigger_passes_its_conf(home):
    home.run("variables", "set", "out", home.out)
    home.start()
    home.until(lambda: len(set(home.lines("pokes"))) >= 2)
    home.run("variables", "set", "batch", "march")
    home.until(lambda: home.states("sensing")["variable"] == "success")
    assert home.states("sensing")["file"] != "success"
    (home.out / "march").touch()
    assert home.finished_runs("sensing")[0]["state"] == "success"
    assert home.states("sensing")["gives_up"] == "skipped"
    assert home.lines("conf") == ['{"n":2,"name":"march"}']


def test_a_rescheduled_sensors_timeout_spans_its_tries(home):
    home.run("dags", "test", "retried_sensor", DATE, status=1)
    assert home.lines("tries") == ["1", "1", "2"]
    assert "timed out" in errors(home)["wait"]


def test_a_function_outlives_a_killed_service_and_runs_once(home):
    home.run("variables", "set", "answer", "42")
    home.start()
    home.until(lambda: home.lines("starts"))
    home.stop(signal.SIGKILL)
    (home.out / "go").touch()
    home.start()
    assert home.finished_runs("outlives")[0]["state"] == "success"
    assert (home.lines("starts"), home.lines("answer")) == (["started"], ["42"])


def start_rereads(home, word):
    home.start({"AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600"})
    home.until(lambda: home.run("dags", "list-runs", "rereads", status=None).returncode == 0)
    home.run("dags", "trigger", "rereads", "--run-id", "r", "--conf", f'{{"word": "{word}"}}')


def test_a_native_task_runs_what_its_program_gives_now_and_not_what_was_loaded(home):
    start_rereads(home, "new")
    assert home.finished_runs("rereads")[0]["state"] == "success"
    assert home.lines("said") == ["new new"]


def test_a_native_task_that_its_program_no_longer_gives_fails(home):
    home.run("dags", "test", "rereads", "--conf", '{"word": "gone"}', status=1)
    assert errors(home) == {"said": "DAG 'rereads' no longer has the task 'said'"}
    assert home.lines("said") == []


def test_a_native_task_that_is_stopped_while_its_program_builds_the_dag_never_runs(home):
    start_rereads(home, "slow")
    home.until(lambda: home.lines("building"))
    home.run("tasks", "mark", "rereads", "said", "r", "failed")
    home.until(lambda: not stored(home, "SELECT 1 FROM task_instance WHERE dag_id = 'rereads' AND attempt_id NOT NULL"))
    (home.out / "go").touch()
    home.run("dags", "trigger", "rereads", "--conf", '{"word": "later"}')
    home.finished_runs("rereads", 2)
    assert home.lines("said") == ["later later"]
