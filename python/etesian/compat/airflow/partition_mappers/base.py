from etesian.authoring.partitions.mappers import PartitionMapper, RollupMapper, is_rollup

__all__ = ["PartitionMapper", "RollupMapper", "is_rollup"]
