from etesian.shims.old_datasets import DatasetAliasEvent
from etesian.shims.refused import expand_alias_to_assets as expand_alias_to_datasets
from etesian.values.assets import BaseAsset as BaseDataset
from etesian.values.assets import Dataset, DatasetAlias, DatasetAll, DatasetAny

__all__ = [
    "BaseDataset",
    "Dataset",
    "DatasetAlias",
    "DatasetAliasEvent",
    "DatasetAll",
    "DatasetAny",
    "expand_alias_to_datasets",
]
