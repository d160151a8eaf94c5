from etesian.authoring.unsupported import Asset, AssetAlias, AssetAll, AssetAny, AssetWatcher, Dataset

__all__ = ["Asset", "AssetAlias", "AssetAll", "AssetAny", "AssetWatcher", "Dataset"]
