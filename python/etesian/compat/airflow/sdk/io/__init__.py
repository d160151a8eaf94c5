from etesian.storage.path import ObjectStoragePath
from etesian.storage.stores import attach, get_fs, has_fs

__all__ = ["ObjectStoragePath", "attach", "get_fs", "has_fs"]
