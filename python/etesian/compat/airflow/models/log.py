from etesian.shims.refused import Log

__all__ = ["Log"]
