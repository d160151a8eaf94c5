from etesian.sensors.triggers import DirectoryFileDeleteTrigger, FileDeleteTrigger, FileTrigger

__all__ = ["DirectoryFileDeleteTrigger", "FileDeleteTrigger", "FileTrigger"]
