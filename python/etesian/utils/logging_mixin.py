"""`self.log` for operators, hooks and notifiers."""

from __future__ import annotations

import logging
from typing import Any


class LoggingMixin:
    """Gives a class `self.log`. It needs no constructor call, and stores nothing that would stop a deep copy."""

    # A subclass may name the parent of its logger, and the last part of the logger's name.
    _log_config_logger_name: str | None = None
    _logger_name: str | None = None
    _log: logging.Logger | None = None

    def __init__(self, context: Any = None) -> None:
        super().__init__()

    @classmethod
    def logger(cls) -> logging.Logger:
        return _logger_of(cls, cls)

    @property
    def log(self) -> logging.Logger:
        return self._log or _logger_of(self, type(self))


def _logger_of(owner: LoggingMixin | type[LoggingMixin], cls: type) -> logging.Logger:
    own = f"{cls.__module__}.{cls.__name__}" if owner._logger_name is None else owner._logger_name
    return logging.getLogger(".".join(part for part in (owner._log_config_logger_name, own) if part))
