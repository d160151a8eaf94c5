from etesian.authoring.unsupported import Metadata

__all__ = ["Metadata"]
