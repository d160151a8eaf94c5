from etesian.runtime.macros import *  # noqa: F403
