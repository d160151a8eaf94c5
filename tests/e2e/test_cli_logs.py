"""`tasks logs`."""

import resource
import subprocess

import pytest


@pytest.fixture
def start_task(home):
    def start(command, retries=0):
        home.write(
            "job.py",
            f"""
            from airflow.sdk import DAG
            from airflow.providers.standard.operators.bash import BashOperator

            with DAG("job", is_paused_upon_creation=False):
                BashOperator(task_id="work", bash_command={command!r}, retries={retries}, retry_delay=0,
                             do_xcom_push=False)
            """,
        )
        home.run("dags", "trigger", "job", "--run-id", "one")

    return start


def test_following_waits_for_the_task_and_goes_through_retries(home, start_task):
    start_task(
        "echo said $(({{ ti.try_number }}00)); until [ -e $OUT/go ]; do sleep 0.05; done; [ {{ ti.try_number }} = 2 ]",
        retries=1,
    )
    assert "--follow" in home.run("tasks", "logs", "job", "work", status=1).stderr
    seen = home.out / "seen"
    with seen.open("wb") as output:
        follower = home.spawn("tasks", "logs", "job", "work", "one", "-f", stdout=output)
    home.start()
    home.until(lambda: "said 100" in seen.read_text())
    assert follower.poll() is None
    (home.out / "go").touch()
    assert follower.wait(timeout=30) == 0

    first = home.run("tasks", "logs", "job", "work", "--try-number", 1).stdout
    latest = home.run("tasks", "logs", "job", "work").stdout
    assert "said 200" in latest
    assert seen.read_text() == first + latest
    assert "has not made try 3" in home.run("tasks", "logs", "job", "work", "--try-number", 3, "-f", status=1).stderr
    assert "did you mean 'work'?" in home.run("tasks", "logs", "job", "wrok", status=1).stderr


def test_a_huge_log_streams_whole_in_bounded_memory(home, start_task):
    """Scenario 13."""
    lines, memory = 1_000_000, 64 << 20
    start_task(f"yes $(printf '%0999d' 0 | tr 0 '\\176') | head -n {lines}")
    home.start()
    try:
        assert home.finished_runs("job", timeout=120)[0]["state"] == "success"
        reader = home.spawn(
            *("tasks", "logs", "job", "work"),
            stdout=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory)),
        )
        with reader.stdout as stream:
            count = stream.read(1 << 20).count(b"~")
            home.run("dags", "pause", "job")
            while block := stream.read(1 << 20):
                count += block.count(b"~")
        assert (reader.wait(), count) == (0, 999 * lines)
    finally:
        for log in (home.path / "logs").rglob("*.log"):
            log.unlink()
