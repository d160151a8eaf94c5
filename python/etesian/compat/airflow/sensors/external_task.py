from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from etesian.utils.links import ExternalDagLink
from etesian.utils.links import ExternalDagLink as ExternalTaskSensorLink

__all__ = ["ExternalDagLink", "ExternalTaskMarker", "ExternalTaskSensor", "ExternalTaskSensorLink"]
