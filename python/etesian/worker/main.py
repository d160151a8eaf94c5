"""The worker's entry point."""

from __future__ import annotations

import faulthandler
import gc
import io
import os
import sys

import etesian

CONTROL_DESCRIPTOR = 3


def main() -> None:
    """Serves the control socket. This returns in no process."""
    # Importing makes no garbage worth looking for.
    gc.disable()
    faulthandler.enable()
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # `-c` puts the working folder on the path, where a stray `json.py` would break everything.
    sys.path[:] = [entry for entry in sys.path if entry]
    etesian.activate()

    from etesian.worker import interpreter, jobs, output, preload, sources

    if "ETESIAN_TEST_COMMAND" in os.environ:
        from etesian.worker.debugger import PdbFinder

        sys.meta_path.insert(0, PdbFinder)
    output.set_up_logging()
    sources.bypass_bytecode()
    preload.essentials()
    jobs.serve(interpreter.fork_on_request(CONTROL_DESCRIPTOR, before_fork=preload.when_busy))
