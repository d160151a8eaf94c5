from etesian.sensors.filesystem import FileSensor

__all__ = ["FileSensor"]
