from etesian.authoring.partitions.mappers import AllowedKeyMapper

__all__ = ["AllowedKeyMapper"]
