from etesian.authoring.lateness import AsyncCallback, Callback, DeadlineAlert, DeadlineReference, SyncCallback

__all__ = ["AsyncCallback", "Callback", "DeadlineAlert", "DeadlineReference", "SyncCallback"]
