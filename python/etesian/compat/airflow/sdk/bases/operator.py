from etesian.authoring.defaults import BaseOperatorMeta
from etesian.authoring.edges import chain, chain_linear, cross_downstream
from etesian.authoring.mapping import OperatorPartial
from etesian.authoring.operator import BaseOperator
from etesian.operators.asynchronous import BaseAsyncOperator
from etesian.values.triggers import FAIL_METHOD as TRIGGER_FAIL_REPR
from etesian.values.triggers import TriggerFailureReason

__all__ = [
    "TRIGGER_FAIL_REPR",
    "BaseAsyncOperator",
    "BaseOperator",
    "BaseOperatorMeta",
    "OperatorPartial",
    "TriggerFailureReason",
    "chain",
    "chain_linear",
    "cross_downstream",
]
