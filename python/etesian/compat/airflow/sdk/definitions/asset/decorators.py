from etesian.taskflow.asset_decorator import asset
from etesian.values.assets import Asset as AssetDefinition
from etesian.values.assets import AssetAll as MultiAssetDefinition

__all__ = ["AssetDefinition", "MultiAssetDefinition", "asset"]
