from etesian.runtime.variable import Variable

__all__ = ["Variable"]
