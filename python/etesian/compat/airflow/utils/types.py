from etesian.shims.small_utils import EdgeInfoType
from etesian.states import DagRunTriggeredByType, DagRunType
from etesian.utils.types import NOTSET, ArgNotSet

__all__ = ["NOTSET", "ArgNotSet", "DagRunTriggeredByType", "DagRunType", "EdgeInfoType"]
