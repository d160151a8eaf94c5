from etesian.utils.refused import Pool

__all__ = ["Pool"]
