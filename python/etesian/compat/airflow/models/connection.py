from etesian.runtime.connection import Connection

__all__ = ["Connection"]
