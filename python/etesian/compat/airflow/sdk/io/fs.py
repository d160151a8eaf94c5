from etesian.storage.stores import get_fs, has_fs

__all__ = ["get_fs", "has_fs"]
