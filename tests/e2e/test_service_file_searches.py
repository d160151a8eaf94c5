"""A file sensor's search is made beside the scheduler, however long it takes."""

from service_kit import daily, expect_all_succeed, start, write_dag

IMPORT = "from airflow.providers.standard.sensors.filesystem import FileSensor\n"


def test_a_search_without_end_holds_up_nothing_else(home):
    # Two links to their own folder make 2 ** 40 paths.
    maze = home.out / "maze"
    maze.mkdir()
    for name in "ab":
        (maze / name).symlink_to(".")
    lost = f"FileSensor(task_id='lost', filepath='{maze}/**/*.done', recursive=True, %s)"
    write_dag(home, "stuck", daily(1), IMPORT + lost % "timeout=0")
    write_dag(home, "timed", daily(1), IMPORT + lost % "execution_timeout=timedelta(seconds=0.5)")
    start(home, "stuck", "timed")
    assert home.finished_runs("timed")[0]["state"] == "failed"

    found = f"step('first') >> FileSensor(task_id='found', filepath='{home.out}/started', timeout=0) >> step('last')"
    write_dag(home, "other", daily(1), IMPORT + found)
    expect_all_succeed(home, "other")
    assert home.states("stuck") == {"lost": "running"}
    assert home.stop() == 0
