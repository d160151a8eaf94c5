from etesian.storage.path import stat_result

__all__ = ["stat_result"]
