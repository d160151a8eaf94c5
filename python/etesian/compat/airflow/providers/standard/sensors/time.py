from etesian.sensors.time import TimeSensor, TimeSensorAsync
from etesian.utils.patching import share_names

__all__ = ["TimeSensor", "TimeSensorAsync"]

share_names(__name__, "etesian.sensors.time", "timezone")
