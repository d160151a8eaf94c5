from etesian.shims.logs import (
    ANSI_ESCAPE,
    ExternalLoggingMixin,
    RedirectStdHandler,
    SetContextPropagate,
    StreamLogWriter,
    remove_escape_codes,
    set_context,
)
from etesian.utils.logging_mixin import LoggingMixin

__all__ = [
    "ANSI_ESCAPE",
    "ExternalLoggingMixin",
    "LoggingMixin",
    "RedirectStdHandler",
    "SetContextPropagate",
    "StreamLogWriter",
    "remove_escape_codes",
    "set_context",
]
