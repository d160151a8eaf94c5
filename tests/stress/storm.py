"""Strikes the busy service again and again, then judges from the tasks' own records that no promise was broken."""

import argparse
import contextlib
import functools
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

from stress_kit import query, roles, scratch_home, set_clock

FIRST = datetime(2024, 1, 1, tzinfo=UTC)
# A try holds a lock while it works, and so do its children. The kernel frees it when the last of them is dead.
DAGS = """
    import fcntl, os, select
    from datetime import datetime, timedelta

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
    from airflow.sdk import DAG, BaseOperator, get_current_context, task

    def work():
        ti = get_current_context()["ti"]
        name = ti.task_id + (str(ti.map_index) if ti.map_index >= 0 else "")

        def note(what):
            with open(os.environ["OUT"] + "/records", "a") as file:
                file.write(f"{what} {ti.run_id} {name} {ti.try_number}\\n")

        with open(f"{os.environ['OUT']}/{ti.run_id}{name}.lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                note("overlap")
            note("start")
            ti.xcom_push("asked", "the scheduler")
            select.select([], [], [], 0.2)  # libfaketime breaks time.sleep
            note("end")

    def bash(name, **options):
        note = "{{ run_id }} " + name + " {{ ti.try_number }} >> $OUT/records"
        # The pool has one slot, so its tasks share a lock across runs.
        holder = options.get("pool", "{{ run_id }}" + name)
        # A status of its own, since the storm can kill flock too.
        lock = f"exec 9> $OUT/{holder}.lock; flock -n -E 7 9; [ $? != 7 ] || echo overlap {note}"
        command = f"{lock}; echo start {note}; sleep 0.3 && echo end {note}"
        return BashOperator(task_id=name, bash_command=command, **options)

    def called(context):
        with open(os.environ["OUT"] + "/called", "a") as file:
            file.write(context["run_id"] + "\\n")

    class Nap(BaseOperator):
        def execute(self, context):
            self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=0.2)), method_name="wake")

        def wake(self, context, event):
            work()

    @task
    def items():
        work()
        return [1, 2]

    @task
    def each(item):
        work()
        return item * 10

    @task
    def total(values):
        if list(values) != [10, 20]:
            open(os.environ["OUT"] + "/wrong", "a").write(f"{list(values)}\\n")
        work()

    with DAG("storm", schedule="@hourly", start_date=datetime(2024, 1, 1), end_date=END, catchup=True,
             max_active_runs=3, default_args={"retries": 1000, "retry_delay": timedelta(0)}):
        first, listed, left = bash("first"), items(), bash("left", pool="one", on_success_callback=called)
        first >> listed
        [first >> left >> Nap(task_id="nap"), total(each.expand(item=listed))] >> bash("last")
"""
PARENTS = {
    "first": [],
    "left": ["first"],
    "nap": ["left"],
    "items": ["first"],
    "each0": ["items"],
    "each1": ["items"],
    "total": ["each0", "each1"],
    "last": ["nap", "total"],
}


def kill(home, dice):
    found = roles(home)
    role = dice.choice([*sorted(found), "standalone", "everything"])
    if role == "everything":
        home.kill_all()
    elif role == "standalone":
        home.stop(signal.SIGKILL)
    else:
        try:
            os.kill(dice.choice(found[role]), signal.SIGKILL)
        except ProcessLookupError:
            return None
    return role


def kill_scheduler(home, dice):
    home.stop(signal.SIGKILL)
    return "standalone"


def hold(home, dice, chance_of_kill=0.3):
    """Lets a fault last for a while. Sometimes a process dies meanwhile."""
    time.sleep(dice.uniform(0, 1))
    victim = kill(home, dice) if dice.random() < chance_of_kill else None
    time.sleep(dice.uniform(0, 1))
    return f"with {victim} killed" if victim else "alone"


def fill_disk(home, dice, chance_of_kill=0.3):
    ballast = home.path / "ballast"
    with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    try:
        return hold(home, dice, chance_of_kill)
    finally:
        ballast.unlink()


def withhold_descriptors(home, dice):
    """Leaves the service or a runner with a few to spare, or none."""
    found = roles(home)
    pid = dice.choice(found["standalone"] + found.get("runner", []))
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ProcessLookupError, FileNotFoundError):
        in_use = len(os.listdir(f"/proc/{pid}/fd"))
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (in_use + dice.choice([-2, 0, 1, 2, 4, 20]), usual[1]))
    outcome = hold(home, dice)
    for pid in home.processes():
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
    return outcome


def jump_clock(home, dice):
    """Back and then further on, so that what waits for an instant always meets it."""
    offset = int((home.out / "clock").read_text())
    set_clock(home, offset - dice.choice([1, 60, int(time.monotonic() / 2)]))
    outcome = hold(home, dice)
    set_clock(home, offset + -offset // dice.choice([2, 20, 200]))
    return outcome


# These must not cost any task a try.
HARMLESS = {"scheduler": kill_scheduler, "disk-alone": functools.partial(fill_disk, chance_of_kill=0)}
FAULTS = {"kills": kill, "disk": fill_disk, "descriptors": withhold_descriptors, "clock": jump_clock} | HARMLESS


def prepare(home, fault):
    # A fault can land in a load of the file, which is then read again at this interval.
    home.env["AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL"] = "1"
    if fault == "clock":
        set_clock(home, -int(time.monotonic() / 2))
    home.run("pools", "set", "one", 1, "")
    home.write("storm.py", DAGS.replace("END", "None"))


def storm(home, dice, fault, count):
    """Returns the strikes by kind, and the ids of the runs that a command promised."""
    strikes, promised = Counter(), []
    records = home.out / "records"
    log = home.service_log.open("ab")
    while True:
        assert home.service.poll() in (None, -signal.SIGKILL), "the service ended by itself"
        if home.service.poll() is not None:
            time.sleep(dice.choice([0, 0, 0.5]))
            home.service = home.spawn("standalone", stdout=log, stderr=log)
        if dice.random() < 0.04:
            promised.append(f"manual{len(promised)}")
            home.run("dags", "trigger", "storm", "--run-id", promised[-1], timeout=300)
        # Some kills don't wait for progress, and land in the start-up, or in the recovery from the last one.
        if fault not in ("kills", "scheduler") or dice.random() < 0.7:
            size = records.stat().st_size
            home.until(lambda size=size: records.stat().st_size > size or home.service.poll(), timeout=300)
        if strikes.total() == count:
            return strikes, promised
        time.sleep(dice.expovariate(8))
        if home.service.poll() is None and (kind := FAULTS[fault](home, dice)):
            strikes[kind] += 1


def judge(records, run_ids):
    started, ended = defaultdict(list), set()
    for line in records:
        what, run, name, number = line.split()
        assert what != "overlap", f"two tries at once: {line}"
        if what == "end":
            assert started[run, name][-1] == int(number), f"a try ended after a later one began: {line}"
            ended.add((run, name))
            continue
        assert all(earlier < int(number) for earlier in started[run, name]), f"a try started twice: {line}"
        assert all((run, parent) in ended for parent in PARENTS[name]), f"before its parent: {line}"
        children = [child for child, parents in PARENTS.items() if name in parents]
        assert not any(started[run, child] for child in children), f"again after its child: {line}"
        started[run, name].append(int(number))
        ended.discard((run, name))
    wanted = {(run, name) for run in run_ids for name in PARENTS}
    assert ended == wanted, f"lost or unasked: {ended ^ wanted}"
    return sum(map(len, started.values()))


def judge_callbacks(home, run_ids, may_be_killed):
    home.until(lambda: not query(home, "SELECT 1 FROM callback WHERE state NOT IN ('success', 'failed')"))
    # One whose own process is killed has been made, and has failed.
    killed = query(home, "SELECT run_id FROM callback WHERE state = 'failed'") if may_be_killed else []
    unmade = set(run_ids) - set(home.lines("called")) - {run_id for (run_id,) in killed}
    assert not unmade, f"no callback in {unmade}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=FAULTS)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    needs_own_disk = options.fault.startswith("disk")
    if needs_own_disk and "ETESIAN_TEST_OWN_MOUNTS" not in os.environ:
        os.environ["ETESIAN_TEST_OWN_MOUNTS"] = "1"
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv])
    with scratch_home() as home:
        if needs_own_disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", home.path], check=True)
            home.dags.mkdir()
        prepare(home, options.fault)
        home.start()
        home.env["AIRFLOW__API__PORT"] = home.url.rpartition(":")[2]
        home.finished_runs("storm", timeout=300)
        strikes, promised = storm(home, random.Random(options.seed), options.fault, options.count)

        home.stop(signal.SIGKILL)
        hours = query(home, "SELECT count(*) FROM run WHERE run_type = 'scheduled'")[0][0] + 12
        dates = [(FIRST + timedelta(hours=hour)).isoformat() for hour in range(hours)]
        home.write("storm.py", DAGS.replace("END", f"datetime.fromisoformat({dates[-1]!r})"))
        home.run("dags", "reserialize", timeout=300)
        home.start()
        run_ids = [f"scheduled__{date}" for date in dates] + promised
        states = "SELECT state, count(*) FROM run GROUP BY 1"
        home.until(lambda: query(home, states) == [("success", len(run_ids))] or time.sleep(1), timeout=600)
        tries = judge(home.lines("records"), run_ids)
        judge_callbacks(home, run_ids, may_be_killed=options.fault not in HARMLESS)
        if options.fault in HARMLESS:
            retried = [line for line in home.lines("records") if not line.endswith(" 1")]
            assert not retried, f"the fault cost tries: {retried}"
        assert not home.lines("wrong"), "a task was given wrong XComs"
        assert query(home, "PRAGMA integrity_check") == [("ok",)]
        home.stop()
        home.until(lambda: not home.processes())
        if needs_own_disk:
            subprocess.run(["umount", home.path], check=True)
        print(f"{options.fault}: {strikes.total()} {dict(strikes)}")
        print(f"{len(run_ids)} runs, {len(run_ids) * len(PARENTS)} tasks, {tries} tries: no fault")


if __name__ == "__main__":
    main()
