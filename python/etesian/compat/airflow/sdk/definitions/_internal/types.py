from etesian.utils.types import NOTSET, SET_DURING_EXECUTION, ArgNotSet

__all__ = ["NOTSET", "SET_DURING_EXECUTION", "ArgNotSet"]
