"""2,000 tasks on hosts in network namespaces, while each part of the cluster fails in turn.

The hosts' only network is a cable to the API server's host. They reach PostgreSQL and Redis by Unix sockets.
"""

import collections
import signal
import subprocess

import pytest
from service_kit import daily, write_dag

CHAINS, LENGTH = 20, 100
API_ADDRESS = "10.77.0.1"

# A task proves that it is alive for as long as it works, so one that is killed leaves a record of when that was.
BODY = f"""
from airflow.sdk import chain
COMMAND = (
    'say() {{ echo "$AIRFLOW_CTX_TASK_ID $AIRFLOW_CTX_TRY_NUMBER $1 $EPOCHREALTIME $WORKER" >> $OUT/record; }}; '
    'say start; while [ -e $OUT/hold-$WORKER ]; do say held; sleep 0.1; done; say end'
)
for line in range({CHAINS}):
    ids = [f"t{{line}}_{{n}}" for n in range({LENGTH})]
    chain(*[BashOperator(task_id=one, bash_command=COMMAND, retries=9, retry_delay=0) for one in ids])
"""


class Host:
    """A network namespace, which lasts as long as the process that holds it."""

    def __init__(self, home):
        command = ["unshare", "--net", "sh", "-c", "ip link set lo up; echo ready; exec sleep infinity"]
        self.holder = subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE)
        with self.holder.stdout as output:
            assert output.readline() == b"ready\n"
        self.prefix = ["nsenter", "--net", "--target", str(self.holder.pid)]

    def ip(self, *commands):
        subprocess.run([*self.prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def connect(hub, host, number):
    hub.ip(
        f"link add cable{number} type veth peer name cable netns {host.holder.pid}",
        f"addr add 10.77.{number}.1/24 dev cable{number}",
        f"link set cable{number} up",
    )
    host.ip(f"addr add 10.77.{number}.2/24 dev cable", "link set cable up", f"route add default via 10.77.{number}.1")


def test_every_task_finishes_in_order_and_no_two_attempts_overlap(home, cluster):
    if subprocess.run(["unshare", "--net", "ip", "link", "add", "type", "veth"], capture_output=True).returncode:
        pytest.skip("network namespaces with veth cannot be made here")
    hub = Host(home)
    hub.ip(f"addr add {API_ADDRESS}/32 dev lo")
    write_dag(home, "d", daily(1), BODY)
    cluster.use_celery(api_host=API_ADDRESS, lease=6)
    cluster.start("api", "api-server", prefix=hub.prefix, until="http://")
    for name in "abc":
        cluster.scheduler(name, active=name == "a", prefix=Host(home).prefix)
        if name == "b":
            cluster.signal("b", signal.SIGSTOP)
    for number, name in enumerate(["killed", "cut", "steady"], 1):
        host = Host(home)
        connect(hub, host, number)
        cluster.worker(name, "-c", "3", prefix=host.prefix)

    def ended():
        return sum(" end " in line for line in home.lines("record"))

    def after_more_tasks():
        so_far = ended()
        home.until(lambda: ended() > so_far + 30, timeout=90)

    def catch_a_task_on(worker):
        (home.out / f"hold-{worker}").touch()
        home.until(lambda: any(" held " in line and line.endswith(worker) for line in home.lines("record")), timeout=90)

    catch_a_task_on("killed")
    catch_a_task_on("cut")
    cluster.kill_worker("killed")
    hub.ip("link set cable2 down")
    cluster.signal("a", signal.SIGKILL)
    cluster.expect("c", "is running on")
    cluster.signal("b", signal.SIGCONT)
    after_more_tasks()
    cluster.signal("c", signal.SIGSTOP)
    cluster.expect("b", "is running on")
    cluster.signal("c", signal.SIGCONT)
    cluster.restart_redis()
    after_more_tasks()
    cluster.postgres.control("restart", "immediate")
    assert ended() < CHAINS * LENGTH, "the faults came too late to matter"
    cluster.expect("cut", "whose lease cannot be renewed")
    home.until(lambda: "has not been heard of" in cluster.log("b") + cluster.log("c"), timeout=90)
    (home.out / "hold-cut").unlink()
    hub.ip("link set cable2 up")
    assert home.finished_runs("d", timeout=300)[0]["state"] == "success"

    attempts = collections.defaultdict(lambda: collections.defaultdict(list))
    for line in home.lines("record"):
        task, number, event, time, _ = line.split()
        attempts[task][int(number)].append((float(time.replace(",", ".")), event))
    assert sum(len(tries) > 1 for tries in attempts.values()) >= 2
    for line in range(CHAINS):
        in_order = []
        for n in range(LENGTH):
            tries = [events for _, events in sorted(attempts[f"t{line}_{n}"].items())]
            assert tries[-1][-1][1] == "end"
            assert all([event for _, event in events].count("start") == 1 for events in tries)
            in_order += [time for events in tries for time, _ in events]
        assert in_order == sorted(in_order)
