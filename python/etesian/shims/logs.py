"""The parts of `airflow.utils.log` from which people build their own logging."""

from __future__ import annotations

import abc
import enum
import io
import json
import logging
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from etesian.utils.helpers import merge_dicts

ANSI_ESCAPE = re.compile(r"\x1b[@-_][0-?]*[ -/]*[@-~]")


def remove_escape_codes(text: str) -> str:
    return ANSI_ESCAPE.sub("", text)


class SetContextPropagate(enum.Enum):
    MAINTAIN_PROPAGATE = enum.auto()
    DISABLE_PROPAGATE = enum.auto()


def set_context(logger: logging.Logger | None, value: Any) -> None:
    """Tells the handlers that the logger's records reach. One that takes it keeps them from going further up."""
    if logger is None:
        return
    above = logger.parent if logger.propagate else None
    answers = [handler.set_context(value) for handler in logger.handlers if hasattr(handler, "set_context")]
    if any(answer is not SetContextPropagate.MAINTAIN_PROPAGATE for answer in answers):
        logger.propagate = False
    set_context(above, value)


class ExternalLoggingMixin(metaclass=abc.ABCMeta):
    """The interface of a provider's handler that keeps logs in another service."""

    @property
    @abc.abstractmethod
    def log_name(self) -> str: ...

    @property
    @abc.abstractmethod
    def supports_external_link(self) -> bool: ...

    @abc.abstractmethod
    def get_external_log_url(self, task_instance: Any, try_number: int) -> str: ...


class StreamLogWriter(io.TextIOBase):
    """A stream that logs what is written to it, whenever a write ends a line."""

    def __init__(self, logger: logging.Logger, level: int) -> None:
        self.logger, self.level = logger, level
        self._pending = ""

    def write(self, message: str) -> int:
        self._pending += message.rstrip() if message.endswith("\n") else message
        if message.endswith("\n"):
            self.flush()
        return len(message)

    def flush(self) -> None:
        text, self._pending = self._pending, ""
        if text:
            self.logger.log(self.level, remove_escape_codes(text))

    def close(self) -> None:
        """It stays open, since it may be standing in for `sys.stdout`."""


class RedirectStdHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes to whatever `sys.stdout` or `sys.stderr` is at the time."""

    def __init__(self, stream: str) -> None:
        if not isinstance(stream, str):
            raise TypeError("name the stream, as 'stdout' or 'stderr'")
        logging.Handler.__init__(self)
        self._stream_name = "stdout" if "stdout" in stream else "stderr"

    @property
    def stream(self) -> Any:
        return getattr(sys, self._stream_name)


class TimezoneAware(logging.Formatter):
    """Times have milliseconds and the local offset."""

    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        at = datetime.fromtimestamp(record.created).astimezone()
        return f"{at.strftime(datefmt or '%Y-%m-%dT%H:%M:%S')}.{int(record.msecs):03d}{at:%z}"


class JSONFormatter(logging.Formatter):
    """One object for each record, with the attributes in `json_fields`, and then `extras`."""

    def __init__(
        self,
        fmt: str | None = None,
        datefmt: str | None = None,
        style: Any = "%",
        json_fields: Sequence[str] | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(fmt, datefmt, style)
        self.json_fields, self.extras = json_fields or [], extras or {}

    def usesTime(self) -> bool:
        return "asctime" in self.json_fields

    def format(self, record: logging.LogRecord) -> str:
        super().format(record)
        members = {name: getattr(record, name, None) for name in self.json_fields}
        for part in filter(None, (record.exc_text, record.stack_info)) if "message" in members else ():
            members["message"] = str(members["message"]).removesuffix("\n") + "\n" + part
        return json.dumps(merge_dicts(members, self.extras))
