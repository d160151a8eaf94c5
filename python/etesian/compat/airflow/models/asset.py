from etesian.utils.refused import AssetModel

__all__ = ["AssetModel"]
