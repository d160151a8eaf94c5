from etesian.utils.process import timeout

__all__ = ["timeout"]
