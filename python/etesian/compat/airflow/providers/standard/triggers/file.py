from etesian.sensors.triggers import FileDeleteTrigger, FileTrigger

__all__ = ["FileDeleteTrigger", "FileTrigger"]
