from etesian.authoring.values import LiteralValue, literal

__all__ = ["LiteralValue", "literal"]
