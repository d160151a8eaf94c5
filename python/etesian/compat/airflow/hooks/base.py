from etesian.hooks.base import BaseHook

__all__ = ["BaseHook"]
