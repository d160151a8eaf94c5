"""What each try's templates gave, as the REST API serves it."""

from api_kit import Api
from service_kit import release, start, write_dag

TASKS = """
from airflow.sdk import Variable, get_current_context, task

BashOperator(
    task_id="native",
    bash_command="test {{ ti.try_number }} = 2 # {{ var.value.api_token }}",
    env={"DAY": "{{ ds }}", "DB_PASSWORD": "written-in-the-file"},
    retries=1,
    retry_delay=0,
)
PythonOperator(
    task_id="crashes",
    python_callable=lambda *args, **kwargs: os._exit(3),
    op_args=["{{ ds }}", float("nan"), 2**70, "{{ var.value.api_token }}"],
    op_kwargs={"long": "あ" * 5000},
)

@task(map_index_template="{{ city }}")
def visit(name):
    get_current_context()["city"] = f"{name} {Variable.get('api_token')}"
    assert name == "Oslo"

visit.expand(name=["Oslo", "東京"])
"""


def test_fields_and_labels_are_kept_for_each_try_without_secrets(home):
    home.env["AIRFLOW_VAR_API_TOKEN"] = "hunter2-xyz"
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]", TASKS)
    start(home, "job")
    [run] = home.finished_runs("job")
    api = Api(home)
    tasks = f"dags/job/dagRuns/{run['run_id']}/taskInstances"

    native = api.get(f"{tasks}/native")["rendered_fields"]
    assert native == {
        "bash_command": "test 2 = 2 # ***",
        "env": {"DAY": "2024-01-01", "DB_PASSWORD": "***"},
        "cwd": None,
    }
    python = api.get(f"{tasks}/crashes")["rendered_fields"]
    assert python["op_args"] == ["2024-01-01", "nan", str(2**70), "***"]
    assert python["op_kwargs"] == '{"long":"' + "あ" * 4087 + "... (cut to [core] max_templated_field_length)"
    visits = api.get(f"{tasks}/visit/listMapped")["task_instances"]
    assert [(one["rendered_map_index"], one["state"]) for one in visits] == [
        ("Oslo ***", "success"),
        ("東京 ***", "failed"),
    ]

    assert api.get(f"{tasks}/native/tries/1")["rendered_fields"]["bash_command"] == "test 1 = 2 # ***"


def test_a_running_task_shows_its_fields(home):
    write_dag(home, "job", body='step("work", "{{ dag.dag_id }}", hold=True)')
    start(home, "job")
    api = Api(home)
    run = api.trigger("job")
    fields = home.until(lambda: api.get(f"{run}/taskInstances/work")["rendered_fields"])
    assert fields["bash_command"].startswith("echo job >>")
    assert api.states(run) == {"work": "running"}
    release(home)
    assert api.finished(run) == "success"


def test_a_long_error_is_masked_before_it_is_cut(home):
    home.env["AIRFLOW_VAR_API_TOKEN"] = "correct horse battery staple"
    body = """
    def fail(var):
        raise ValueError("word " * 396 + var["value"].get("api_token") + " word" * 400)
    PythonOperator(task_id="fail", python_callable=fail)
    """
    write_dag(home, "job", "schedule='@once', start_date=JANUARY[1]", body)
    start(home, "job")
    home.finished_runs("job")
    [line] = [line for line in home.service_log.read_text().splitlines() if "fail: failed: ValueError" in line]
    assert line.endswith("word *** word ...")
