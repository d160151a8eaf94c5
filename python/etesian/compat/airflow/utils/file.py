from tempfile import TemporaryDirectory

from etesian.utils.system import mkdirs

__all__ = ["TemporaryDirectory", "mkdirs"]
