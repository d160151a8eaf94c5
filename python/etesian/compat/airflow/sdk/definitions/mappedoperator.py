from etesian.authoring.mapping import MappedOperator, OperatorPartial

__all__ = ["MappedOperator", "OperatorPartial"]
