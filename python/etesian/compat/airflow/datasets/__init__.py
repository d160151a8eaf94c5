from etesian.values.assets import BaseAsset as BaseDataset
from etesian.values.assets import Dataset, DatasetAlias, DatasetAll, DatasetAny

__all__ = ["BaseDataset", "Dataset", "DatasetAlias", "DatasetAll", "DatasetAny"]
