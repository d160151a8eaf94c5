from etesian.utils.logging_mixin import LoggingMixin

__all__ = ["LoggingMixin"]
