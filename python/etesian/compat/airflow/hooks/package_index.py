from etesian.hooks.package_index import PackageIndexHook

__all__ = ["PackageIndexHook"]
