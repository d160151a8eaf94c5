from etesian.shims.refused import AssetAliasDetails, AssetDetails

__all__ = ["AssetAliasDetails", "AssetDetails"]
