from etesian.storage.path import ObjectStoragePath

__all__ = ["ObjectStoragePath"]
