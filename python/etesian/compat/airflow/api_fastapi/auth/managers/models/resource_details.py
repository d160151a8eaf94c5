from etesian.utils.refused import AssetAliasDetails, AssetDetails

__all__ = ["AssetAliasDetails", "AssetDetails"]
