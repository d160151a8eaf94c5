from etesian.shims.small_utils import TRUE_LIKE_VALUES
from etesian.shims.system import get_random_string
from etesian.utils.helpers import to_boolean

__all__ = ["TRUE_LIKE_VALUES", "get_random_string", "to_boolean"]
