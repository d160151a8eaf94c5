from etesian.authoring.partitions.mappers import ProductMapper

__all__ = ["ProductMapper"]
