from etesian.utils.links import BaseOperatorLink

__all__ = ["BaseOperatorLink"]
