from etesian.authoring.partitions.mappers import FixedKeyMapper

__all__ = ["FixedKeyMapper"]
