from etesian.values.state_backend import AssetScope, BaseStoreBackend, StoreScope, TaskScope

__all__ = ["AssetScope", "BaseStoreBackend", "StoreScope", "TaskScope"]
