from etesian.states import WeightRule

__all__ = ["WeightRule"]
