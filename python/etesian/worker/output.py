"""What a job writes: logging, and tracebacks cut down to what helps."""

from __future__ import annotations

import contextlib
import logging
import sys
import traceback

from etesian.config.configuration import conf
from etesian.worker.sources import OWN_FOLDER

# The runner cuts an error after masking it, to far less than this, so that a cut made here cannot halve a secret.
_MAX_ERROR_LENGTH = 20_000

LOG_FORMAT = logging.Formatter("[%(asctime)s] %(levelname)s - %(message)s")

log = logging.getLogger("airflow.task")


def set_up_logging() -> None:
    """One unbuffered stream keeps print, logging and subprocesses in order."""
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(LOG_FORMAT)
    logging.root.addHandler(handler)
    logging.root.setLevel(logging.INFO)


def apply_logging_level() -> None:
    name = conf.get("logging", "logging_level", fallback="INFO").upper()
    if isinstance(level := logging.getLevelName(name), int):
        logging.root.setLevel(level)
    else:
        log.warning("[logging] logging_level is '%s', which is not a level. Using INFO", name)
    for pair in (conf.chosen("logging", "namespace_levels") or "").replace(",", " ").split():
        logger, _, name = pair.partition("=")
        if isinstance(level := logging.getLevelName(name.upper()), int):
            logging.getLogger(logger).setLevel(level)
        else:
            log.warning("[logging] namespace_levels has '%s', which is not LOGGER=LEVEL", pair)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # A task may have closed or replaced any of them.
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[union-attr]


def summary(error: BaseException) -> str:
    """One line."""
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if isinstance(error, SystemExit):
        text = f"the code called sys.exit({'' if error.code is None else repr(error.code)})"
    line = text.partition("\n")[0]
    if len(line) > _MAX_ERROR_LENGTH:
        line = line[:_MAX_ERROR_LENGTH].rpartition(" ")[0] + " ..."
    return f"{type(error).__name__}: {line}" if line else type(error).__name__


def log_failure(headline: str, error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    pending = [report]
    while pending:
        each = pending.pop()
        helpful = [frame for frame in each.stack if _is_helpful(frame.filename)]
        # With no frame of the user's, the message says it all, unless the fault may be etesian's own.
        if helpful or each is not report or type(error).__module__ != "builtins":
            each.stack[:] = helpful
        pending += [linked for linked in (each.__cause__, each.__context__) if linked]
    text = "".join(report.format()).rstrip()
    if log.isEnabledFor(logging.ERROR):
        log.error("%s\n%s", headline, text)
    else:
        print(headline, text, sep="\n", file=sys.__stdout__)


def _is_helpful(file: str) -> bool:
    return not (
        file.startswith((OWN_FOLDER, "<frozen importlib")) or "/jinja2/" in file or file.endswith("/contextlib.py")
    )
