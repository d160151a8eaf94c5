from etesian.authoring.lateness import AsyncCallback, Callback, SyncCallback

__all__ = ["AsyncCallback", "Callback", "SyncCallback"]
