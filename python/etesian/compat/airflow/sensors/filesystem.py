from etesian.sensors.filesystem import FileSensor
from etesian.utils.patching import share_names

__all__ = ["FileSensor"]

share_names(__name__, "etesian.sensors.filesystem", "FSHook os")
