from etesian.shims.machinery import BaseUser

__all__ = ["BaseUser"]
