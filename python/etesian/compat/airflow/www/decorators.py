from etesian.shims.web_plugins import action_logging

__all__ = ["action_logging"]
