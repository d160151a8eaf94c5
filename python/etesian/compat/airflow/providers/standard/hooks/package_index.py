from etesian.hooks.package_index import PackageIndexHook
from etesian.utils.patching import share_names

__all__ = ["PackageIndexHook"]

share_names(__name__, "etesian.hooks.package_index", "subprocess")
