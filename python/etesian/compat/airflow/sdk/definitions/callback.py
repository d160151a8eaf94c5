from etesian.authoring.deadlines import AsyncCallback, Callback, SyncCallback

__all__ = ["AsyncCallback", "Callback", "SyncCallback"]
