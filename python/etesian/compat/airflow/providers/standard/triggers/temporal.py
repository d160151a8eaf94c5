from etesian.sensors.triggers import DateTimeTrigger, TimeDeltaTrigger
from etesian.utils.patching import share_names

__all__ = ["DateTimeTrigger", "TimeDeltaTrigger"]

share_names(__name__, "etesian.sensors.triggers", "asyncio timezone")
