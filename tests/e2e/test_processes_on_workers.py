"""A worker gives tasks time to clean up, but never more than their lease."""

import os
import signal

from container_kit import as_pid_1, children_of
from service_kit import daily, expect_all_succeed, started, write_dag


def bring_up(cluster, lease, prefix=()):
    cluster.use_celery(lease=lease)
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")
    cluster.worker("w", "-c", "1", prefix=prefix)


def first_try_does(home, first):
    command = (
        f"if [ {{{{ ti.try_number }}}} = 1 ]; then exec 9>$OUT/lock; flock 9; {first}; else flock -n $OUT/lock true; fi"
    )
    write_dag(home, "d", daily(1), f"BashOperator(task_id='t', bash_command={command!r}, retries=1, retry_delay=0)")


def test_a_task_that_is_still_cleaning_up_is_killed_within_its_lease(home, cluster):
    first_try_does(
        home, "trap 'echo trapped >> $OUT/started; sleep 600' TERM; echo t >> $OUT/started; sleep 600 & wait"
    )
    bring_up(cluster, lease=4)
    started(home, 1)
    home.run("tasks", "clear", "d", "--yes")
    started(home, 2)
    # Only its runner is left to keep the lease's promise.
    cluster.signal("w", signal.SIGSTOP)
    cluster.worker("other", "-c", "1")
    expect_all_succeed(home, "d")
    assert "up_for_retry" not in cluster.log("scheduler")


def test_as_pid_1_a_second_signal_stops_a_workers_tasks_and_lets_them_clean_up(home, cluster):
    trap = "trap 'sleep 0.5; echo trapped >> $OUT/events; exit 1' TERM"
    first_try_does(home, f"{trap}; echo t >> $OUT/started; sleep 600 & wait")
    bring_up(cluster, lease=30, prefix=as_pid_1())
    started(home, 1)
    [init] = children_of(cluster.processes["w"].pid)
    os.kill(init, signal.SIGTERM)
    cluster.expect("w", "signal again to stop")
    os.kill(init, signal.SIGTERM)
    assert cluster.processes["w"].wait(timeout=30) == 0
    assert home.lines("events") == ["trapped"]
    cluster.expect("scheduler", "interrupted: etesian was told to stop")


def test_a_worker_that_is_told_to_kill_its_tasks_leaves_no_folder_of_its_own(home, cluster):
    first_try_does(home, "trap '' TERM; echo t >> $OUT/started; sleep 600")
    bring_up(cluster, lease=30)
    started(home, 1)
    for said in "signal again to stop", "signal again to kill", "Stopped":
        cluster.signal("w", signal.SIGTERM)
        cluster.expect("w", said)
    assert cluster.processes["w"].wait(timeout=30) == 0
    [shared] = home.path.glob("tmp*/etesian-bin-*")
    # A task that is killed leaves its working folder.
    assert [path for path in shared.parent.iterdir() if not path.name.startswith("airflowtmp")] == [shared]
