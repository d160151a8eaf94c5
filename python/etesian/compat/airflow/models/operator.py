from etesian.authoring.operator import BaseOperator as Operator

__all__ = ["Operator"]
