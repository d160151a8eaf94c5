from etesian.shims.small_utils import entry_points_with_dist

__all__ = ["entry_points_with_dist"]
