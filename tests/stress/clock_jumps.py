"""Sets the service's clock forward and back, and checks what each kind of wait makes of it."""

import argparse
import time

from stress_kit import query, scratch_home, set_clock

# Each wait is longer than any below is given to end, so only a jump can end it.
DAGS = """
    from datetime import datetime, timedelta

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
    from airflow.sdk import DAG

    LONG = timedelta(seconds=100)
    HOLD = "until [ -e $OUT/go ]; do sleep 0.1; done"

    with DAG("waits"):
        BashOperator(task_id="retried", bash_command="test {{ ti.try_number }} = 2", retries=1, retry_delay=LONG)
        TimeDeltaSensor(task_id="rescheduled", delta=LONG, mode="reschedule")
        TimeDeltaSensor(task_id="deferred", delta=LONG, deferrable=True)
        BashOperator(task_id="timed", bash_command=HOLD, execution_timeout=LONG)
    with DAG("overdue", dagrun_timeout=LONG):
        BashOperator(task_id="held", bash_command=HOLD)
    with DAG("minutely", schedule="* * * * *", start_date=datetime.fromtimestamp(START), catchup=True):
        BashOperator(task_id="tick", bash_command="echo {{ logical_date.int_timestamp }} >> $OUT/ticks")
"""
JUMP = 180
WAITING = {"retried": "up_for_retry", "rescheduled": "up_for_reschedule", "deferred": "deferred", "timed": "running"}


def states(home, dag_id):
    return dict(query(home, f"SELECT task_id, state FROM task_instance WHERE dag_id = '{dag_id}'"))


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with scratch_home() as home:
        set_clock(home, -JUMP)
        home.write("clock.py", DAGS.replace("START", str(int(time.time()) - JUMP)))
        home.run("dags", "reserialize")
        home.start()
        for dag_id in ("waits", "overdue"):
            home.run("dags", "trigger", dag_id)
        home.until(lambda: states(home, "waits") == WAITING and states(home, "overdue") == {"held": "running"})

        set_clock(home, 0)
        home.until(lambda: states(home, "waits") == dict.fromkeys(WAITING, "success") | {"timed": "running"})
        assert home.finished_runs("overdue")[0]["state"] == "failed"
        home.until(lambda: len(home.lines("ticks")) >= JUMP // 60)

        set_clock(home, -JUMP)
        (home.out / "go").touch()
        assert home.finished_runs("waits")[0]["state"] == "success"
        before = len(home.lines("ticks"))
        set_clock(home, 0)
        home.until(lambda: len(home.lines("ticks")) > before, timeout=90)
        ticks = sorted(map(int, home.lines("ticks")))
        assert ticks == list(range(ticks[0], ticks[-1] + 1, 60)), f"a date was missed or repeated: {ticks}"
    print("each wait followed its own clock")


if __name__ == "__main__":
    main()
