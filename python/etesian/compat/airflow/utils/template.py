from etesian.values.fields import LiteralValue, literal

__all__ = ["LiteralValue", "literal"]
