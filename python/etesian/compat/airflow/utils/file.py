from tempfile import TemporaryDirectory

from etesian.authoring.dag_bag import list_py_file_paths
from etesian.utils.system import mkdirs

__all__ = ["TemporaryDirectory", "list_py_file_paths", "mkdirs"]
