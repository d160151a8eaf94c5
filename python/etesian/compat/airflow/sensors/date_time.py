from etesian.sensors.time import DateTimeSensor, DateTimeSensorAsync
from etesian.utils.patching import share_names

__all__ = ["DateTimeSensor", "DateTimeSensorAsync"]

share_names(__name__, "etesian.sensors.time", "timezone")
