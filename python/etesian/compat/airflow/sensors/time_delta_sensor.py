from etesian.sensors.time import TimeDeltaSensor

__all__ = ["TimeDeltaSensor"]
