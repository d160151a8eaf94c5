from etesian.shims.system import get_random_string
from etesian.utils.helpers import to_boolean

__all__ = ["get_random_string", "to_boolean"]
