from etesian.utils.refused import Trigger

__all__ = ["Trigger"]
