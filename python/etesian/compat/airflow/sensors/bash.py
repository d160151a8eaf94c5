from etesian.sensors.bash import BashSensor

__all__ = ["BashSensor"]
