from etesian.authoring.lateness import SlaMiss

__all__ = ["SlaMiss"]
