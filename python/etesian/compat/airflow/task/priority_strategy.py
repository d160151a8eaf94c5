from etesian.loading.priorities import PriorityWeightStrategy

__all__ = ["PriorityWeightStrategy"]
