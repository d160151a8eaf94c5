from etesian.taskflow.decorated import DecoratedSensorOperator
from etesian.taskflow.decorators import sensor_task

__all__ = ["DecoratedSensorOperator", "sensor_task"]
