from datetime import timedelta

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import ShortCircuitOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset
from airflow.timetables.interval import CronDataIntervalTimetable


def make(dag_id, schedule, zone="UTC", catchup=True, hour=0, **more):
    start = pendulum.datetime(2024, 1, 1, hour, tz=zone)
    with DAG(dag_id, schedule=schedule, start_date=start, catchup=catchup, **more) as dag:
        return dag


def source(*args, **more):
    EmptyOperator(task_id="load", dag=make(*args, **more))


def wait(dag, target, **more):
    return ExternalTaskSensor(task_id="wait", external_dag_id=target, external_task_id="load", dag=dag, **more)


source("at_three", "0 3 * * *")
source("weekdays", "0 3 * * 1-5")
source("berlin", "0 4 * * *", "Europe/Berlin")
source("tokyo", "0 12 * * *", "Asia/Tokyo")
source("hourly", "@hourly")
source("periods", CronDataIntervalTimetable("0 3 * * *", "UTC"))
source("every_day", timedelta(days=1), hour=3)
source("drifting", timedelta(days=1), catchup=False)
source("ended", "0 3 * * *", end_date=pendulum.datetime(2024, 6, 30, 12))
source("by_hand", None)
source("by_asset", [Asset("orders")])
source("by_trigger", None)

wait(make("later", "0 6 * * *"), "at_three")
wait(make("earlier", "30 1 * * *"), "at_three")
wait(make("needless_delta", "0 3 * * *"), "at_three", execution_delta=timedelta(hours=1))
wait(make("weekend", "0 3 * * *"), "weekdays")
wait(make("summer_time", "0 3 * * *"), "berlin")
wait(make("gives_up", "0 6 * * *"), "at_three", soft_fail=True)
wait(make("after_the_end", "0 3 * * *"), "ended")
wait(make("no_schedule", "0 3 * * *"), "by_hand")
wait(make("no_phase", "0 3 * * *"), "drifting")
wait(make("off_the_beat", "0 5 * * *"), "every_day")

wait(make("ok_delta", "0 6 * * *"), "at_three", execution_delta=timedelta(hours=3))
wait(make("ok_forward", "30 1 * * *"), "at_three", execution_delta=timedelta(hours=-1, minutes=-30))
wait(make("ok_zone", "0 3 * * *"), "tokyo")
wait(make("ok_denser", "0 3 * * 1"), "hourly")
wait(make("ok_periods", "0 3 * * *"), "periods")
wait(make("ok_beat", "0 3 * * *"), "every_day")
wait(make("ok_function", "0 6 * * *"), "at_three", execution_date_fn=lambda date: date.replace(hour=3))
wait(make("ok_unscheduled", None), "at_three")
wait(make("ok_asset", "0 6 * * *"), "by_asset")
with make("ok_triggered", "0 6 * * *") as dag:
    start = TriggerDagRunOperator(task_id="start", trigger_dag_id="by_trigger", logical_date="{{ logical_date }}")
    start >> wait(dag, "by_trigger")
with make("ok_only_on_weekdays", "0 3 * * *") as dag:
    gate = ShortCircuitOperator(task_id="gate", python_callable=lambda logical_date: logical_date.weekday() < 5)
    gate >> wait(dag, "weekdays")
