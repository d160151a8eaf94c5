from etesian.utils.process import patch_environ
from etesian.utils.system import execute_in_subprocess

__all__ = ["execute_in_subprocess", "patch_environ"]
