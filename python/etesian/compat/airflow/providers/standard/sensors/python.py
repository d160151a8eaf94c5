from etesian.sensors.python import PythonSensor

__all__ = ["PythonSensor"]
