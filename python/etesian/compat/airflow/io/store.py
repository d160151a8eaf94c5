from etesian.storage.stores import _STORE_CACHE, ObjectStore, attach

__all__ = ["_STORE_CACHE", "ObjectStore", "attach"]
