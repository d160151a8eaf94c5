from etesian.values.assets import Metadata

__all__ = ["Metadata"]
