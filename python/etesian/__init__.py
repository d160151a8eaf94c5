"""etesian's Python layer: what DAG files import, and the worker that runs them.

Every name under `etesian` is internal. Users' code reaches it through Airflow's import paths, in compat/.
"""

import os
import sys

COMPAT_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "compat")


def activate() -> None:
    """Makes `import airflow` find etesian's package, even where Apache Airflow is installed too."""
    # The `airflow.py` in the second only leads here.
    ours = COMPAT_FOLDER, os.environ.get("ETESIAN_BIN")
    if sys.path[:1] != [COMPAT_FOLDER]:
        sys.path[:] = [COMPAT_FOLDER, *(entry for entry in sys.path if entry not in ours)]
