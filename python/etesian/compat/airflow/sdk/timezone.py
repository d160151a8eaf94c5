from etesian.timezone import *  # noqa: F403
