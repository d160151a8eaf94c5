from etesian.hooks.filesystem import FSHook

__all__ = ["FSHook"]
