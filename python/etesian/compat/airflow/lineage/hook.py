from etesian.values.hook_lineage import (
    AssetLineageInfo,
    ExtraLineageInfo,
    HookLineage,
    HookLineageCollector,
    HookLineageReader,
    NoOpCollector,
    get_hook_lineage_collector,
)
from etesian.values.hook_lineage import AssetLineageInfo as DatasetLineageInfo

__all__ = [
    "AssetLineageInfo",
    "DatasetLineageInfo",
    "ExtraLineageInfo",
    "HookLineage",
    "HookLineageCollector",
    "HookLineageReader",
    "NoOpCollector",
    "get_hook_lineage_collector",
]
