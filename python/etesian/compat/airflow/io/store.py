from etesian.storage.stores import ObjectStore, attach

__all__ = ["ObjectStore", "attach"]
