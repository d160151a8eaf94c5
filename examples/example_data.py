"""Where the examples keep the files that they write."""

import os
from pathlib import Path

DATA = Path(os.environ.get("AIRFLOW_HOME", "~/airflow")).expanduser() / "example-data"
