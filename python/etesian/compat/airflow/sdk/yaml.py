from etesian.utils.safe_yaml import dump
from yaml import YAMLError, safe_load

__all__ = ["YAMLError", "dump", "safe_load"]
