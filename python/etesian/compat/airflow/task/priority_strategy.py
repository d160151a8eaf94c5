from etesian.authoring.priorities import PriorityWeightStrategy

__all__ = ["PriorityWeightStrategy"]
