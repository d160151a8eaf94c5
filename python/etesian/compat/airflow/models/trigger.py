from etesian.shims.refused import Trigger

__all__ = ["Trigger"]
