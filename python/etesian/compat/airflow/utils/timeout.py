from etesian.utils.process import timeout
from etesian.utils.process import timeout as TimeoutPosix

__all__ = ["TimeoutPosix", "timeout"]
