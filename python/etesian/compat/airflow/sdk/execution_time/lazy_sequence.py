from etesian.authoring.sequences import LazySequence as LazyXComSequence

__all__ = ["LazyXComSequence"]
