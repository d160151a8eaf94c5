from etesian.shims.small_utils import capture_with_reraise

__all__ = ["capture_with_reraise"]
