from etesian.values.assets import AssetAccessControl

__all__ = ["AssetAccessControl"]
