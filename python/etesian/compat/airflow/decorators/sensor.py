from etesian.authoring.decorated import DecoratedSensorOperator
from etesian.authoring.decorators import sensor_task

__all__ = ["DecoratedSensorOperator", "sensor_task"]
