from etesian.utils.helpers import to_boolean
from etesian.utils.system import get_random_string

__all__ = ["get_random_string", "to_boolean"]
