from etesian.shims.refused import AssetModel, expand_alias_to_assets

__all__ = ["AssetModel", "expand_alias_to_assets"]
