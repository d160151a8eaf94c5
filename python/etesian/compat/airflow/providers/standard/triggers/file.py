from etesian.sensors.triggers import FileTrigger

__all__ = ["FileTrigger"]
