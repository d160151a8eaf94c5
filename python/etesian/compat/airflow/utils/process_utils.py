from etesian.shims.system import execute_in_subprocess
from etesian.utils.process import patch_environ

__all__ = ["execute_in_subprocess", "patch_environ"]
