"""Airflow's own examples, if Apache Airflow is installed too or they are the dags folder. They import one another."""

import os
import sys

__path__ = [entry for entry in sys.path if os.path.basename(entry.rstrip(os.sep)) == "example_dags"]
__path__ += [os.path.join(entry, "airflow", "example_dags") for entry in sys.path]
