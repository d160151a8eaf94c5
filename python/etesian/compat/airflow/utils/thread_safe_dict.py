from etesian.shims.small_utils import ThreadSafeDict

__all__ = ["ThreadSafeDict"]
