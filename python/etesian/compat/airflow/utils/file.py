from tempfile import TemporaryDirectory

from etesian.loading.dag_bag import list_py_file_paths
from etesian.shims.system import mkdirs

__all__ = ["TemporaryDirectory", "list_py_file_paths", "mkdirs"]
