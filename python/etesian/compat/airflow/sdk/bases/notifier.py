from etesian.hooks.notifier import BaseNotifier

__all__ = ["BaseNotifier"]
