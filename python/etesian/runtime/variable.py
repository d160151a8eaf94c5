"""Variables: named text, from a secrets backend, from `AIRFLOW_VAR_*`, or kept by the engine."""

from __future__ import annotations

import json
import logging
import os
from typing import Any, cast

from etesian import dialect as dialects
from etesian.client import engine
from etesian.client.masking import mask_secret, note_stored
from etesian.exceptions import ErrorResponse, ErrorType, VariableNotFound
from etesian.runtime import secrets, tables
from etesian.runtime.context import running_dialect
from etesian.runtime.model import Model, is_session
from etesian.utils.types import NOTSET

_log = logging.getLogger(__name__)
_LONGEST = 64 << 20


def _from_environment(key: str) -> str | None:
    return os.environ.get(f"AIRFLOW_VAR_{key.upper()}")


def _find(key: str) -> str | None:
    text = secrets.variable_in_backend(key)
    # The engine reads the environment too, but it can't see what this process has set.
    if text is None and (text := _from_environment(key)) is None:
        stored: str | None = engine.request("variable.get", key=key, past_backend=True)
        note_stored(("variable", key), stored, key)
        return stored
    mask_secret(text, key)
    return cast(str, text)


def _from_json(key: str, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(f"Variable '{key}' is not JSON: {error.msg}", error.doc, error.pos) from None


class Variable(metaclass=Model):
    _table = tables.VARIABLE

    def __init__(
        self, key: str | None = None, value: Any = None, description: str | None = None, *, val: Any = None
    ) -> None:
        self.key = key
        self.value = self.val = value if val is None else val
        self.description = description

    def get_val(self) -> Any:
        return self.val

    def set_val(self, value: Any) -> None:
        self.value = self.val = value

    @staticmethod
    def get_variable_from_secrets(key: str) -> str | None:
        return _find(key)

    @classmethod
    def get(cls, key: str, default: Any = NOTSET, deserialize_json: bool = False, *, default_var: Any = NOTSET) -> Any:
        """`default_var` is Airflow 2's name for `default`."""
        text = cls.get_variable_from_secrets(key)
        if text is not None:
            try:
                return _from_json(key, text) if deserialize_json else text
            except json.JSONDecodeError as error:
                if not dialects.switch("variable_that_is_not_json_is_missing", running_dialect() or 2):
                    raise
                _log.error("%s. It is taken as missing", error)
        fallback = default_var if default is NOTSET else default
        if fallback is NOTSET:
            message = f"Variable '{key}' does not exist. Set it with `etesian variables set`, or give a default"
            raise VariableNotFound(ErrorResponse(ErrorType.VARIABLE_NOT_FOUND, {"message": message}))
        if isinstance(fallback, str | dict):
            mask_secret(fallback, key)
        return fallback

    @classmethod
    def set(
        cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False, session: Any = None
    ) -> None:
        cls._store(key, value, serialize_json, session, description=description)

    @staticmethod
    def _store(key: str, value: Any, serialize_json: bool, session: Any, **members: Any) -> None:
        if secrets.variable_in_backend(key) is not None:
            _log.warning("The secrets backend has '%s', and hides the value now being stored for it", key)
        elif _from_environment(key) is not None:
            _log.warning("AIRFLOW_VAR_%s is set, and hides the value now being stored for '%s'", key.upper(), key)
        text = json.dumps(value, indent=2) if serialize_json else str(value)
        if len(text) > _LONGEST:
            raise ValueError(
                f"the Variable '{key}' is over the size limit of {_LONGEST >> 20} MiB. Keep the data in a file"
            )
        if is_session(session):
            session.put_variable(key, text, **members)
        else:
            engine.request("variable.set", key=key, value=text, **members)

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False, session: Any = None) -> None:
        """Like `set`, for a Variable that must already exist."""
        cls.get(key)
        cls._store(key, value, serialize_json, session, keeps_description=True)

    @classmethod
    def setdefault(cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False) -> Any:
        # Text that is not JSON must not be taken as missing here, and be overwritten.
        text = cls.get(key, None)
        if (found := _from_json(key, text) if deserialize_json and text is not None else text) is not None:
            return found
        if default is None:
            raise ValueError(f"Variable.setdefault('{key}', ...) needs a default other than None")
        cls.set(key, default, description, serialize_json=deserialize_json)
        return default

    @classmethod
    def keys(cls, prefix: str | None = None) -> list[str]:
        """Those of the stored Variables. As in Airflow, neither the environment nor a backend is listed."""
        found: list[str] = []
        after = None
        while True:
            page = engine.request("view.read", view="variable", after=after, with_values=False)
            found += [row["key"] for row in page["rows"] if row["key"].startswith(prefix or "")]
            if not (after := page["next"]):
                return found

    @classmethod
    def delete(cls, key: str, session: Any = None) -> None:
        if is_session(session):
            session.query(Variable).filter_by(key=key).delete()
        else:
            engine.request("variable.delete", key=key)

    def __repr__(self) -> str:
        return f"Variable(key={self.key!r})"
