from etesian.shims.machinery import BaseAuthManager

__all__ = ["BaseAuthManager"]
