from etesian.utils.refused import PriorityWeightStrategy

__all__ = ["PriorityWeightStrategy"]
