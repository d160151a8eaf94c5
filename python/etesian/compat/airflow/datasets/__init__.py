from etesian.shims.old_datasets import DatasetAliasEvent
from etesian.shims.refused import expand_alias_to_assets as expand_alias_to_datasets
from etesian.values.assets import BaseAsset as BaseDataset
from etesian.values.assets import Dataset, DatasetAlias, DatasetAll, DatasetAny
from etesian.values.assets import normalized_scheme as _get_normalized_scheme

__all__ = [
    "BaseDataset",
    "Dataset",
    "DatasetAlias",
    "DatasetAliasEvent",
    "DatasetAll",
    "DatasetAny",
    "_get_normalized_scheme",
    "expand_alias_to_datasets",
]
