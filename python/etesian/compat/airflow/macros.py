from etesian.runtime.macros import *  # noqa: F403
from etesian.runtime.macros import __getattr__ as __getattr__
