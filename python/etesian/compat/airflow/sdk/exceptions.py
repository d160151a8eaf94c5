from etesian.exceptions import *  # noqa: F403
