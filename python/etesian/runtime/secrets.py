"""The secrets backend, which is looked in before the environment and the database."""

from __future__ import annotations

import functools
import json
import logging
import threading
from typing import TYPE_CHECKING, Any

from etesian.config.configuration import conf
from etesian.exceptions import AirflowConfigException, AirflowSecretsBackendAccessDenied

if TYPE_CHECKING:
    from etesian.runtime.connection import Connection

_log = logging.getLogger(__name__)
# While a backend is at work, what it looks up for itself, such as its own login, must not come back to it.
_asking: set[int] = set()


def backend(for_task: bool = True) -> Any:
    """None if the settings name none."""
    places = [("workers", "secrets_backend")] * for_task + [("secrets", "backend")]
    for section, key in places:
        if path := conf.get(section, key, fallback=None):
            return _backend(section, key, path, conf.get(section, f"{key}_kwargs", fallback=None) or "{}")
    return None


@functools.cache
def _backend(section: str, key: str, path: str, arguments_text: str) -> Any:
    from etesian.utils.module_loading import import_string

    # The text may hold a password, so no message repeats it.
    try:
        arguments = json.loads(arguments_text)
    except ValueError as error:
        raise AirflowConfigException(f"[{section}] {key}_kwargs is not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise AirflowConfigException(f"[{section}] {key}_kwargs has to be a JSON object")
    try:
        kind = import_string(path)
    except ImportError as error:
        raise AirflowConfigException(f"[{section}] {key} names {path}, which cannot be imported: {error}") from error
    return kind(**arguments)


def _look_up(method: str, **arguments: str) -> Any:
    if (thread := threading.get_ident()) in _asking:
        return None
    _asking.add(thread)
    try:
        if (source := backend()) is None:
            return None
        try:
            return getattr(source, method)(**arguments)
        except NotImplementedError:
            return None
        except AirflowSecretsBackendAccessDenied:
            raise
        except Exception:
            _log.exception("The secrets backend %s failed, and is passed over", type(source).__name__)
            return None
    finally:
        _asking.discard(thread)


def variable_in_backend(key: str) -> Any:
    return _look_up("get_variable", key=key)


def connection_in_backend(conn_id: str) -> Connection | None:
    found: Connection | None = _look_up("get_connection", conn_id=conn_id)
    return found
