from etesian.authoring.defaults import BaseOperatorMeta
from etesian.authoring.edges import chain, chain_linear, cross_downstream
from etesian.authoring.operator import BaseOperator
from etesian.authoring.unsupported import OperatorPartial

__all__ = ["BaseOperator", "BaseOperatorMeta", "OperatorPartial", "chain", "chain_linear", "cross_downstream"]
