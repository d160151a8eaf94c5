from etesian.authoring.assets import BaseAsset as BaseDataset
from etesian.authoring.assets import Dataset, DatasetAlias, DatasetAll, DatasetAny

__all__ = ["BaseDataset", "Dataset", "DatasetAlias", "DatasetAll", "DatasetAny"]
