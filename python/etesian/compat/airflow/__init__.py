"""etesian's own `airflow`: the import paths of Airflow 1.10, 2 and 3, leading to the `etesian` package."""

import sys

from airflow.version import version as __version__
from etesian.authoring.dag import DAG
from etesian.authoring.xcom_arg import XComArg
from etesian.exceptions import AirflowException
from etesian.utils.console import start_logging
from etesian.utils.module_loading import reach_submodules
from etesian.utils.old_paths import OldPathFinder
from etesian.utils.plugin_imports import PluginFinder
from etesian.values.assets import Asset, Dataset

__all__ = ["DAG", "AirflowException", "Asset", "Dataset", "XComArg", "__version__"]

reach_submodules(__name__)
start_logging()
sys.meta_path += [finder for finder in (OldPathFinder, PluginFinder) if finder not in sys.meta_path]
