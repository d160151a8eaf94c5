from etesian.sensors.base import BaseSensorOperator
from etesian.sensors.external_task import ExternalTaskSensor
from etesian.sensors.time import TimeDeltaSensor, TimeSensor

__all__ = ["BaseSensorOperator", "ExternalTaskSensor", "TimeDeltaSensor", "TimeSensor"]


def __getattr__(name: str) -> object:
    """Those that are now a provider's."""
    from airflow import sensors

    if name.endswith("Sensor"):
        return getattr(sensors, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
