from etesian.states import DagRunTriggeredByType, DagRunType
from etesian.utils.types import NOTSET, ArgNotSet

__all__ = ["NOTSET", "ArgNotSet", "DagRunTriggeredByType", "DagRunType"]
