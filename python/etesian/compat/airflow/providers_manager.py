from etesian.hooks.discovery import HookInfo, ProvidersManager

__all__ = ["HookInfo", "ProvidersManager"]
