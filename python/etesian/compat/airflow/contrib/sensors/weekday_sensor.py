from etesian.sensors.time import DayOfWeekSensor

__all__ = ["DayOfWeekSensor"]
