"""Which exceptions in a poke soft_fail, silent_fail and never_fail absorb, and which use a retry."""

from datetime import timedelta

from airflow import DAG
from airflow.exceptions import AirflowException, AirflowFailException, AirflowSensorTimeout, AirflowSkipException
from airflow.sensors.python import PythonSensor

from probe import count

ERRORS = {
    "plain": ValueError,
    "airflow": AirflowException,
    "fatal": AirflowFailException,
    "timeout": AirflowSensorTimeout,
    "skip": AirflowSkipException,
}


def poke(ti, error):
    if count(ti.task_id) == 1:
        raise ERRORS[error]("first poke")
    return True


with DAG("more_sensor_errors", schedule=None, default_args={"retries": 1, "retry_delay": timedelta(0)}):
    for error in ERRORS:
        for option in ("strict", "soft_fail", "silent_fail", "never_fail"):
            options = {} if option == "strict" else {option: True}
            PythonSensor(
                task_id=f"{error}_{option}",
                python_callable=poke,
                op_kwargs={"error": error},
                poke_interval=0.01,
                **options,
            )
