"""Imports the plugins, and then becomes a C++ DAG program, which so inherits their variables, umask and the like."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
from typing import NoReturn

import etesian
from etesian.client import engine
from etesian.config import plugins
from etesian.config.configuration import conf
from etesian.worker import sources
from etesian.worker.dag_file import extend_path


def main() -> NoReturn:
    """The job waits unread on descriptor 3, so requests go through `etesian task-api`."""
    etesian.activate()
    sources.bypass_bytecode()
    extend_path({"dags_folder": conf.get("core", "dags_folder"), "plugins_folder": plugins.folder()})
    if (limit := conf.getfloat("core", "dagbag_import_timeout")) > 0:
        faulthandler.dump_traceback_later(limit, exit=True)
    plugins.import_own()
    engine.close_task_api()
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(sys.argv[1], sys.argv[1:])
