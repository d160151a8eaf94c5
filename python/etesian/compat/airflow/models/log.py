from etesian.utils.refused import Log

__all__ = ["Log"]
