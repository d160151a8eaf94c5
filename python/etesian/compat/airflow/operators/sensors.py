from etesian.sensors.base import BaseSensorOperator
from etesian.sensors.external_task import ExternalTaskSensor
from etesian.sensors.time import TimeDeltaSensor, TimeSensor

__all__ = ["BaseSensorOperator", "ExternalTaskSensor", "TimeDeltaSensor", "TimeSensor"]
