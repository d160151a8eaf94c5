from etesian.values.fields import LazySequence as LazyXComSequence

__all__ = ["LazyXComSequence"]
