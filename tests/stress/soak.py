"""Keeps the service lightly busy with every kind of work, and fails if its memory, descriptors or processes grow."""

import argparse
import contextlib
import json
import math
import os
import re
import statistics
import time
import urllib.request
from collections import defaultdict
from pathlib import Path

from stress_kit import query, roles, scratch_home

DAGS = """
    import asyncio, os
    from datetime import datetime, timedelta

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, Asset, BaseOperator, Variable, task
    from airflow.triggers.base import BaseTrigger, TriggerEvent

    LAST = datetime(2024, 12, 31)

    def every(seconds):
        return {"schedule": timedelta(seconds=seconds / int(os.environ["PACE"])), "start_date": datetime(2024, 1, 1)}

    class Timer(BaseTrigger):
        def __init__(self, seconds):
            super().__init__()
            self.seconds = seconds

        def serialize(self):
            return f"{__name__}.Timer", {"seconds": self.seconds}

        async def run(self):
            await asyncio.sleep(self.seconds)
            yield TriggerEvent(self.seconds)

    class Nap(BaseOperator):
        seconds = 1

        def execute(self, context):
            self.defer(trigger=Timer(self.seconds), method_name="wake")

        def wake(self, context, event):
            return "awake"

    class Sleep(Nap):
        seconds = 86400

    @task
    def numbers(run_id):
        # So many that the lists of secrets to mask fill early, and must then stay full.
        Variable.set("api_token", [f"secret {n} of {run_id}" for n in range(25)], serialize_json=True)
        return [1, 2]

    @task
    def double(number):
        return Variable.get("api_token") and number * 2

    with DAG("chain", **every(1)):
        first = BashOperator(task_id="first", bash_command="echo {{ ts }}")
        many = [EmptyOperator(task_id=f"empty{n}") for n in range(20)]
        first >> many >> EmptyOperator(task_id="last", outlets=Asset("a"))
    # So that the database is larger than SQLite's page cache from the start.
    with DAG("filler", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=LAST, catchup=True):
        for n in range(100):
            EmptyOperator(task_id=f"empty{n}")
    with DAG("consumer", schedule=Asset("a")):
        EmptyOperator(task_id="only")
    with DAG("mapped", **every(5)):
        double.expand(number=numbers()) >> Nap(task_id="nap")
    # An idle triggerer exits, and a new one each time would hide a leak.
    with DAG("keeper", schedule="@once", start_date=datetime(2024, 1, 1)):
        Sleep(task_id="sleep")
    with DAG("failing", **every(7)):
        BashOperator(task_id="bad", bash_command="false", retries=1, retry_delay=1, on_failure_callback=print)
        ExternalTaskSensor(task_id="in_vain", external_dag_id="consumer", external_task_id="only", timeout=2)
"""
EDITED = """
    edited:
      schedule: "* * * * * */3"
      start_date: 2024-01-01
      tasks:
        t: {{operator: bash, bash_command: echo {}}}
"""
PAGES = [
    "dags",
    "dags/chain/dagRuns",
    "dags/mapped/dagRuns/~/taskInstances",
    "assets/events",
    "pools",
    "dags/edited/tasks",
]


def client(home):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Content-Type": "application/json"}

    def call(path, body=None):
        request = urllib.request.Request(f"{home.url}/{path}", body and json.dumps(body).encode(), headers)
        with direct.open(request, timeout=300) as reply:
            return json.load(reply)

    password = (home.path / "standalone_admin_password.txt").read_text().strip()
    token = call("auth/token", {"username": "admin", "password": password})["access_token"]
    headers["Authorization"] = f"Bearer {token}"
    return call


def oldest(pids):
    def start_of(pid):
        with contextlib.suppress(OSError):
            return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19])
        return math.inf

    return min(pids, key=start_of)


def measure(home, watched):
    found = roles(home)
    figures = {"processes": sum(map(len, found.values()))}
    for role, pid in watched.items():
        assert pid in found[role], f"the {role} has ended, which would hide a leak"
        figures[f"{role} KiB"] = int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        figures[f"{role} descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    return figures


def soak(home, minutes, pace):
    home.env["PACE"] = str(pace)
    home.write("dags.py", DAGS)
    home.write("edited.yml", EDITED.format(0))
    home.start()
    home.finished_runs("edited", timeout=300)
    home.finished_runs("mapped", timeout=300)
    home.finished_runs("filler", 366, timeout=300)
    call = client(home)
    watched = {role: oldest(roles(home)[role]) for role in ("standalone", "runner", "triggerer", "python")}
    series = defaultdict(list)
    end, seconds = time.monotonic() + minutes * 60, 0
    while time.monotonic() < end:
        seconds += 1
        call(f"api/v2/{PAGES[seconds % len(PAGES)]}")
        if seconds % 10 == 0:
            call("api/v2/dags/consumer/dagRuns", {"logical_date": None})
        if seconds % 20 == 0:
            home.write("edited.yml", EDITED.format(seconds))
        if seconds % (3 * pace) == 0:
            for name, value in measure(home, watched).items():
                series[name].append(value)
        time.sleep(1 / pace)
    return series


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--pace", type=int, default=1, help="do so many times the work in each minute")
    options = parser.parse_args()
    with scratch_home() as home:
        series = soak(home, options.minutes, options.pace)
        grown = []
        for name, values in series.items():
            size = len(values) // 6
            sixths = [statistics.median_low(values[at * size : (at + 1) * size]) for at in range(6)]
            print(f"{name:24}", *(f"{value:7}" for value in sixths))
            # Caches fill in the first half.
            if sixths[-1] > max(sixths[:3]) + (1024 if name.endswith("KiB") else 4):
                grown.append(name)
        print(query(home, "SELECT dag_id, state, count(*) FROM run GROUP BY 1, 2"))
        print(query(home, "SELECT count(*) FROM task_instance")[0][0], "task instances")
        assert not query(home, "SELECT 1 FROM run WHERE state = 'failed' AND dag_id <> 'failing'")
        assert not grown, f"these grew: {grown}"


if __name__ == "__main__":
    main()
