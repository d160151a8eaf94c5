from etesian.hooks.discovery import HookInfo
from etesian.hooks.discovery import ProvidersManager as ProvidersManagerTaskRuntime

__all__ = ["HookInfo", "ProvidersManagerTaskRuntime"]
