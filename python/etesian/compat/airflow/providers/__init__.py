"""`standard` is ours, and comes first. The others are the upstream packages, wherever they are installed."""

import os
import sys

from etesian.utils.module_loading import reach_submodules

__path__ = list(dict.fromkeys([*__path__, *(os.path.join(entry, "airflow", "providers") for entry in sys.path)]))

reach_submodules(__name__)
