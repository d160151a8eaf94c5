from etesian.states import TriggerRule

__all__ = ["TriggerRule"]
