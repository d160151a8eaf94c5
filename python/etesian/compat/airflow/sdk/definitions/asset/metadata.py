from etesian.authoring.assets import Metadata

__all__ = ["Metadata"]
