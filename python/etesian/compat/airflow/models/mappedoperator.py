from etesian.authoring.unsupported import MappedOperator, OperatorPartial

__all__ = ["MappedOperator", "OperatorPartial"]
