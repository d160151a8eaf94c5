from etesian.sensors.time import DayOfWeekSensor
from etesian.utils.patching import share_names

__all__ = ["DayOfWeekSensor"]

share_names(__name__, "etesian.sensors.time", "timezone")
