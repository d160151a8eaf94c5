from tempfile import TemporaryDirectory

__all__ = ["TemporaryDirectory"]
