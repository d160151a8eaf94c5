from etesian.shims.refused import Pool

__all__ = ["Pool"]
