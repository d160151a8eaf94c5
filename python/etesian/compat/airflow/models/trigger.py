from etesian.shims.refused import Trigger
from etesian.values.triggers import TriggerFailureReason

__all__ = ["Trigger", "TriggerFailureReason"]
