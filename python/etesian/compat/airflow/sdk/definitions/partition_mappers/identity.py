from etesian.authoring.partitions.mappers import IdentityMapper

__all__ = ["IdentityMapper"]
