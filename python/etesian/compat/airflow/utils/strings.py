from etesian.utils.helpers import to_boolean

__all__ = ["to_boolean"]
