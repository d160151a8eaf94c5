"""Commands that describe DAGs, with no service."""

import pytest

REPORT = """
    import pendulum
    from airflow import DAG
    from airflow.operators.empty import EmptyOperator
    from airflow.utils.edgemodifier import Label
    from airflow.utils.task_group import TaskGroup

    with DAG("report", schedule_interval="0 6 * * *", start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo"),
             default_args={"owner": "経理"}, tags=["daily"]):
        with TaskGroup("load"):
            orders = EmptyOperator(task_id="orders")
        EmptyOperator(task_id="start") >> Label('if "new"') >> orders
"""


@pytest.fixture(autouse=True)
def report(home):
    home.write("team/report.py", REPORT)


def test_a_broken_file_is_listed_apart(home):
    assert home.rows("dags", "list-import-errors") == []
    broken = home.write("broken.py", "from airflow import DAG\nraise ValueError('no bucket')")
    assert home.rows("dags", "list") == [
        {
            "dag_id": "report",
            "fileloc": str(home.dags / "team/report.py"),
            "owners": ["経理"],
            "is_paused": "True",
            "bundle_name": "dags-folder",
            "bundle_version": None,
        }
    ]
    assert "1 file failed to load" in home.run("dags", "list").stderr
    [error] = home.rows("dags", "list-import-errors", status=1)
    assert error["filepath"] == str(broken)
    assert "broken.py:2" in error["error"]
    assert "no bucket" in error["error"]


def test_details_and_columns(home):
    [details] = home.rows("dags", "details", "report")
    assert details["relative_fileloc"] == "team/report.py"
    assert details["next_dagrun_run_after"] == "2024-01-01 21:00:00+00:00"
    assert home.rows("dags", "list", "--columns", "dialect,timetable_summary") == [
        {"dialect": "2", "timetable_summary": "0 6 * * *"}
    ]
    assert "did you mean 'owners'?" in home.run("dags", "list", "--columns", "owner", status=2).stderr


def test_a_dag_whose_file_is_gone_has_no_next_run(home):
    assert home.rows("dags", "details", "report")[0]["next_dagrun_run_after"]
    (home.dags / "team/report.py").unlink()
    [details] = home.rows("dags", "details", "report")
    assert (details["is_stale"], details["next_dagrun_run_after"]) == ("True", None)


def test_tasks_and_graph(home):
    assert home.run("tasks", "list", "report").stdout == "load.orders\nstart\n"
    assert home.rows("tasks", "list", "report")[0]["upstream_task_ids"] == ["start"]
    dot = home.run("dags", "show", "report").stdout
    assert 'subgraph "cluster_load"' in dot
    assert r'"start" -> "load.orders" [label="if \"new\""]' in dot
    home.run("dags", "show", "report", "--save", "report.dot")
    assert (home.path / "report.dot").read_text() == dot


def test_subdir_reads_another_folder(home):
    home.write("../drafts/new.py", REPORT.replace('"report"', '"draft"'))
    assert home.run("tasks", "list", "draft", "-S", "drafts").stdout == "load.orders\nstart\n"
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["report"]


def test_next_execution_speaks_in_the_dags_zone(home):
    words = ("dags", "next-execution", "report", "-n", 2, "--now", "2024-01-02T07:00+09:00")
    assert home.rows(*words)[1] == {
        "logical_date": "2024-01-01T21:00:00+00:00",
        "data_interval_start": "2024-01-01T21:00:00+00:00",
        "data_interval_end": "2024-01-02T21:00:00+00:00",
        "run_after": "2024-01-02T21:00:00+00:00",
    }
    first, second = home.run(*words).stdout.splitlines()[2:]
    assert "Mon 2024-01-01 06:00 JST until Tue 2024-01-02 06:00 JST | Tue 2024-01-02 06:00 JST (already due)" in first
    assert "Wed 2024-01-03 06:00 JST (in 23 h" in second


@pytest.mark.parametrize("command", ["dags details", "dags pause", "dags trigger", "dags list-runs", "tasks list"])
def test_a_mistyped_id_gets_the_nearest(home, command):
    assert "did you mean 'report'?" in home.run(*command.split(), "reprot", status=1).stderr


def test_pausing_by_pattern_asks_first(home):
    unpause = ("dags", "unpause", r"^rep\w+$", "--treat-dag-id-as-regex")
    assert "--yes" in home.run(*unpause, status=1).stderr
    home.run(*unpause, input="n\n")
    assert home.rows(*unpause, input="y\n") == [{"dag_id": "report", "is_paused": "False"}]
    assert home.rows("dags", "unpause", "report") == []
    assert "regular expression" in home.run("dags", "pause", "*", "--treat-dag-id-as-regex", status=2).stderr


def test_quick_triggers_each_get_a_run(home):
    home.run("dags", "reserialize")
    triggers = [home.spawn("dags", "trigger", "report") for _ in range(4)]
    assert [trigger.wait() for trigger in triggers] == [0] * 4
    assert len({run["execution_date"] for run in home.runs("report")}) == 4


def test_a_failed_callback_shows_beside_its_own_mapped_instance(home):
    home.write(
        "mapped.py",
        """
        from airflow.sdk import DAG, task

        def notify(context):
            assert context["ti"].map_index == 0

        with DAG("mapped"):
            task(lambda n: n, task_id="each", on_success_callback=notify).expand(n=[1, 2])
        """,
    )
    home.run("dags", "test", "mapped", "2024-01-01")
    rows = home.rows("tasks", "states-for-dag-run", "mapped", "2024-01-01")
    assert [(row["map_index"], len(row["failed_callbacks"])) for row in rows] == [("0", 0), ("1", 1)]
    assert [call["map_index"] for call in home.rows("callbacks", "list", "--state", "failed")] == ["1"]
