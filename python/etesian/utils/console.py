"""What `import airflow` does to logging in a script or a test suite."""

from __future__ import annotations

import logging
import os
import sys

from etesian.client import engine


class _Console(logging.Handler):
    """Writes to whatever `sys.stdout` is at the time. In `dag.test()` the engine prints each record, masked."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if not engine.in_job():
                sys.stdout.write(self.format(record) + "\n")
        except Exception:
            self.handleError(record)


def start_logging() -> None:
    """Airflow lowers the root logger's level, on which `caplog` depends, and prints records, which `capsys` sees."""
    if engine.in_job() or logging.root.level != logging.WARNING:
        return
    level = logging.getLevelName(os.environ.get("AIRFLOW__LOGGING__LOGGING_LEVEL", "INFO").upper())
    logging.root.setLevel(level if isinstance(level, int) else logging.INFO)
    # A script's own output may be what another program reads.
    if "pytest" in sys.modules:
        logging.root.addHandler(console := _Console())
        console.setFormatter(logging.Formatter("[%(asctime)s] %(levelname)s - %(message)s"))
