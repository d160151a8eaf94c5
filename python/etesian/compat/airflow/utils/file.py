from tempfile import TemporaryDirectory

from etesian.loading.dag_bag import list_py_file_paths
from etesian.loading.suites import find_dag_file_paths
from etesian.shims.files import (
    COMMENT_PATTERN,
    ZIP_REGEX,
    correct_maybe_zipped,
    get_unique_dag_module_name,
    iter_airflow_imports,
    might_contain_dag,
    might_contain_dag_via_default_heuristic,
    open_maybe_zipped,
)
from etesian.shims.system import mkdirs

__all__ = [
    "COMMENT_PATTERN",
    "ZIP_REGEX",
    "TemporaryDirectory",
    "correct_maybe_zipped",
    "find_dag_file_paths",
    "get_unique_dag_module_name",
    "iter_airflow_imports",
    "list_py_file_paths",
    "might_contain_dag",
    "might_contain_dag_via_default_heuristic",
    "mkdirs",
    "open_maybe_zipped",
]
