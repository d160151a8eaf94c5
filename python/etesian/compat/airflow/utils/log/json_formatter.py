from etesian.shims.logs import JSONFormatter

__all__ = ["JSONFormatter"]
