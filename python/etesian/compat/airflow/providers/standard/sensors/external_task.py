from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from etesian.utils.links import ExternalDagLink

__all__ = ["ExternalDagLink", "ExternalTaskMarker", "ExternalTaskSensor"]
