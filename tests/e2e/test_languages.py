"""Python, C++ and YAML give one DAG document, and their DAGs work together. The C++ DAGs are in cpp/dags.cpp."""

import json

from conftest import Home
from cpp_kit import install_program, stored

FUNCTIONS = """
    def add(value, params):
        return int(value) + params["step"]

    def choose(value):
        return "sizes.big" if value > 100 else "sizes.small"

    def double(value):
        return 2 * value

    def stop():
        return False
"""

PYTHON = """
    from datetime import timedelta

    import functions
    import pendulum
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, TaskGroup, task

    def report(size, **options):
        text = "{{ ti.xcom_pull(task_ids='add') }} is " + size
        command = f'echo "$TEXT" >> $OUT/{size}'
        return BashOperator(task_id=size, bash_command=command, env={"TEXT": text}, append_env=True, **options)

    with DAG(
        "same",
        schedule="0 9 * * *",
        start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo"),
        default_args={"owner": "data", "retries": 1, "retry_delay": timedelta(seconds=30)},
        params={"step": 100},
        tags=["b", "a"],
    ):
        added = task(functions.add)(BashOperator(task_id="create", bash_command="echo 10").output)
        with TaskGroup("sizes") as sizes:
            added >> [report("big"), report("small", priority_weight=5)]
        join = EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")
        task.branch(functions.choose)(added) >> sizes >> join
        last = [task(functions.double).expand(value=[1, 2]), task.short_circuit(functions.stop)()]
        join >> last >> EmptyOperator(task_id="never", trigger_rule="all_done")
"""

YAML = """
    same:
      schedule: 0 9 * * *
      start_date: 2024-01-01
      timezone: Asia/Tokyo
      catchup: false
      default_args: {owner: data, retries: 1, retry_delay: 30 seconds}
      params: {step: 100}
      tags: [b, a]
      task_groups:
        sizes: {}
      tasks:
        create: {operator: bash, bash_command: echo 10}
        add: {decorator: airflow.sdk.task, python_callable: functions.add, value: +create}
        choose: {decorator: airflow.sdk.task.branch, python_callable: functions.choose, value: +add}
        big: &report
          operator: bash
          task_group_name: sizes
          bash_command: echo "$TEXT" >> $OUT/big
          env: {TEXT: "{{ ti.xcom_pull(task_ids='add') }} is big"}
          append_env: true
          dependencies: [add, choose]
        small:
          <<: *report
          bash_command: echo "$TEXT" >> $OUT/small
          env: {TEXT: "{{ ti.xcom_pull(task_ids='add') }} is small"}
          priority_weight: 5
        join: {operator: empty, trigger_rule: none_failed_min_one_success, dependencies: [sizes]}
        double:
          decorator: airflow.sdk.task
          python_callable: functions.double
          expand: {value: [1, 2]}
          dependencies: [join]
        stop: {decorator: airflow.sdk.task.short_circuit, python_callable: functions.stop, dependencies: [join]}
        never: {operator: empty, trigger_rule: all_done, dependencies: [double, stop]}
"""

DAG_MEMBERS = (
    "dialect",
    "timezone",
    "schedule",
    "start_date",
    "catchup",
    "max_active_runs",
    "max_active_tasks",
    "tags",
)
TASK_DEFAULTS = {"upstream": [], "trigger_rule": "all_success", "priority_weight": 1, "weight_rule": "downstream"}
TASK_DEFAULTS |= dict.fromkeys(("group", "length", "owner", "retries", "retry_delay", "timeout"))


def graph(home):
    ((text,),) = stored(home, "SELECT document FROM dag_version WHERE dag_id = 'same'")
    document = json.loads(text)
    return {name: document[name] for name in DAG_MEMBERS} | {
        "params": json.loads(document["params"]),
        "groups": [group["id"] for group in document["groups"]],
        "tasks": {
            task["task_id"]: {name: task.get(name, default) for name, default in TASK_DEFAULTS.items()}
            for task in document["tasks"]
        },
    }


def results(home):
    def rows(columns, table):
        query = f"SELECT logical_date, task_id, map_index, {columns} FROM {table} JOIN run USING (dag_id, run_id)"
        return stored(home, query)

    xcoms = rows("key, value", "xcom")
    return {
        "states": sorted(rows("task_instance.state", "task_instance")),
        "xcoms": {row[:4]: json.loads(row[4]) for row in xcoms},
        "printed": home.lines("big") + home.lines("small"),
    }


def test_one_dag_in_three_languages_gives_the_same_graph_and_results(tmp_path, tmp_path_factory):
    python, yaml, cpp = homes = [Home(tmp_path / language) for language in ("python", "yaml", "cpp")]
    for home, name, text in ((python, "same.py", PYTHON), (yaml, "same.yml", YAML)):
        home.write("functions.py", FUNCTIONS)
        home.write(name, text)
    install_program(cpp, tmp_path_factory)
    for home in homes:
        home.run("dags", "test", "same", "2024-03-05")
        home.run("dags", "test", "same", "2024-03-06", "--conf", '{"step": 1}')

    assert results(python)["printed"] == ["110 is big", "11 is small"]
    assert graph(python)["tasks"]["join"]["upstream"] == ["sizes.big", "sizes.small"]
    for home in (cpp, yaml):
        assert graph(home) == graph(python)
        assert results(home) == results(python)


def test_a_sensor_in_each_language_waits_on_a_task_in_another(home, tmp_path_factory):
    install_program(home, tmp_path_factory)
    home.write(
        "relay.yml",
        """
        default: {schedule: "@once", start_date: 2024-03-05, is_paused_upon_creation: false}
        relay_start:
          is_paused_upon_creation: true
          in_order: [{task_id: work, operator: bash, bash_command: echo start >> $OUT/relay}]
        relay_yaml:
          in_order:
            - {task_id: wait, operator: external_task_sensor, external_dag_id: relay_cpp, external_task_id: work}
            - {task_id: work, operator: bash, bash_command: echo yaml >> $OUT/relay}
        """,
    )
    home.write(
        "relay.py",
        """
        from datetime import datetime

        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
        from airflow.sdk import DAG

        with DAG("relay_python", schedule="@once", start_date=datetime(2024, 3, 5), is_paused_upon_creation=False):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="relay_start", external_task_id="work")
            wait >> BashOperator(task_id="work", bash_command="echo python >> $OUT/relay")
        """,
    )
    home.start()
    waiting = "SELECT count(*) FROM task_instance WHERE task_id = 'wait' AND wait IS NOT NULL"
    home.until(lambda: stored(home, waiting) == [(3,)])
    assert home.lines("relay") == []
    home.run("dags", "unpause", "relay_start")
    assert home.finished_runs("relay_yaml")[0]["state"] == "success"
    assert home.lines("relay") == ["start", "python", "cpp", "yaml"]
