"""`side` stores DAGs and runs, and runs tasks, in the engine under test."""

import importlib
import os

side = importlib.import_module(f"{__name__}.on_{os.environ['UPSTREAM_SIDE']}")
