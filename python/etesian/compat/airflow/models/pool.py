from etesian.runtime.pool import Pool

__all__ = ["Pool"]
