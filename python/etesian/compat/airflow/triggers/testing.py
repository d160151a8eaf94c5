from etesian.sensors.triggers import FailureTrigger, SuccessTrigger

__all__ = ["FailureTrigger", "SuccessTrigger"]
