from etesian.authoring.partitions.mappers import ChainMapper

__all__ = ["ChainMapper"]
