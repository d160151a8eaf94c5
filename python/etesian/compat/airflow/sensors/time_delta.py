from etesian.sensors.time import TimeDeltaSensor, TimeDeltaSensorAsync, WaitSensor
from etesian.utils.patching import share_names

__all__ = ["TimeDeltaSensor", "TimeDeltaSensorAsync", "WaitSensor"]

share_names(__name__, "etesian.sensors.time", "sleep timezone")
