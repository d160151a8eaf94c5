from etesian.utils.web_plugins import action_logging

__all__ = ["action_logging"]
