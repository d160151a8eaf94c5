from etesian.values.assets import (
    Asset,
    AssetAccessControl,
    AssetAlias,
    AssetAll,
    AssetAny,
    AssetNameRef,
    AssetRef,
    AssetUniqueKey,
    AssetUriRef,
    AssetWatcher,
    BaseAsset,
    Dataset,
    Model,
)
from etesian.values.assets import _Condition as AssetBooleanCondition
from etesian.values.assets import normalized_scheme as _get_normalized_scheme

__all__ = [
    "Asset",
    "AssetAccessControl",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "AssetBooleanCondition",
    "AssetNameRef",
    "AssetRef",
    "AssetUniqueKey",
    "AssetUriRef",
    "AssetWatcher",
    "BaseAsset",
    "Dataset",
    "Model",
    "_get_normalized_scheme",
]
