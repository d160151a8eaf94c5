"""Airflow's own examples, if Apache Airflow is installed too. They import one another by this name."""

import os
import sys

__path__ = [os.path.join(entry, "airflow", "example_dags") for entry in sys.path]
