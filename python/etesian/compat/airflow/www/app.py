from etesian.shims.web_plugins import cached_app, create_app, csrf

__all__ = ["cached_app", "create_app", "csrf"]
