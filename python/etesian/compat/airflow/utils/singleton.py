from etesian.shims.small_utils import Singleton

__all__ = ["Singleton"]
