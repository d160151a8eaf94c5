from etesian.utils.refused import ObjectStoragePath

__all__ = ["ObjectStoragePath"]
