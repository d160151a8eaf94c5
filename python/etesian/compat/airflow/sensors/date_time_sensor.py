from etesian.sensors.time import DateTimeSensor

__all__ = ["DateTimeSensor"]
