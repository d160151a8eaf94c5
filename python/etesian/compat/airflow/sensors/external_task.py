from etesian.operators.links import ExternalDagLink
from etesian.operators.links import ExternalDagLink as ExternalTaskSensorLink
from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor

__all__ = ["ExternalDagLink", "ExternalTaskMarker", "ExternalTaskSensor", "ExternalTaskSensorLink"]
