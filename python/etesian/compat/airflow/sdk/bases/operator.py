from etesian.authoring.defaults import BaseOperatorMeta
from etesian.authoring.edges import chain, chain_linear, cross_downstream
from etesian.authoring.mapping import OperatorPartial
from etesian.authoring.operator import BaseOperator
from etesian.operators.asynchronous import BaseAsyncOperator

__all__ = [
    "BaseAsyncOperator",
    "BaseOperator",
    "BaseOperatorMeta",
    "OperatorPartial",
    "chain",
    "chain_linear",
    "cross_downstream",
]
