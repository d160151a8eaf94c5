from etesian.utils.process import patch_environ

__all__ = ["patch_environ"]
