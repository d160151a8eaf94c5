from typing import Any

import yaml
from etesian.utils.safe_yaml import dump
from yaml import YAMLError, safe_load

__all__ = ["YAMLError", "dump", "safe_load"]


def __getattr__(name: str) -> Any:
    if name == "__path__":
        raise AttributeError(name)
    return getattr(yaml, name)
