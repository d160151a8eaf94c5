from etesian.authoring.defaults import BaseOperatorMeta
from etesian.authoring.edges import chain, chain_linear, cross_downstream
from etesian.authoring.operator import BaseOperator, TaskStateChangeCallback
from etesian.utils.links import BaseOperatorLink

__all__ = [
    "BaseOperator",
    "BaseOperatorLink",
    "BaseOperatorMeta",
    "TaskStateChangeCallback",
    "chain",
    "chain_linear",
    "cross_downstream",
]
