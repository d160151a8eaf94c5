from etesian.storage.stores import attach, get_fs, has_fs

__all__ = ["attach", "get_fs", "has_fs"]
