from etesian.shims.web_plugins import get_attr_renderer

__all__ = ["get_attr_renderer"]
