from etesian.worker.listeners import ListenerManager, get_listener_manager

__all__ = ["ListenerManager", "get_listener_manager"]
