from etesian.shims.small_utils import DB_SAFE_MAXIMUM, DB_SAFE_MINIMUM, db_safe_priority
from etesian.states import WeightRule

__all__ = ["DB_SAFE_MAXIMUM", "DB_SAFE_MINIMUM", "WeightRule", "db_safe_priority"]
