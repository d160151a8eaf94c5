"""Connections: where another system is and how to log in."""

from __future__ import annotations

import contextlib
import json
import logging
import os
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from etesian import dialect as dialects
from etesian.client import engine
from etesian.client.masking import mask_secret, note_stored
from etesian.exceptions import AirflowException, AirflowNotFoundException
from etesian.runtime import secrets, tables
from etesian.runtime.context import running_dialect
from etesian.runtime.model import Model

_PLAIN_FIELDS = ("conn_id", "conn_type", "description", "host", "login", "password", "schema", "port")


class Connection(metaclass=Model):
    _table = tables.CONNECTION
    # Whether it came from the engine, so that a session which is given it changes its row.
    _was_read = False
    # The query parameter that holds an `extra` which is not a flat object of strings.
    EXTRA_KEY = "__extra__"

    def __init__(
        self,
        conn_id: str | None = None,
        conn_type: str | None = None,
        description: str | None = None,
        host: str | None = None,
        login: str | None = None,
        password: str | None = None,
        schema: str | None = None,
        port: int | None = None,
        extra: str | dict[str, Any] | None = None,
        uri: str | None = None,
    ) -> None:
        if uri and any((conn_type, host, login, password, schema, port, extra)):
            raise AirflowException(f"connection '{conn_id}' takes either a uri or separate fields, not both")
        self.conn_id = conn_id
        self.conn_type = conn_type
        self.description = description
        self.host = host
        self.login = login
        self.password = password
        self.schema = schema
        self.port = port
        self.extra = json.dumps(extra) if isinstance(extra, dict) else extra
        if uri:
            self._read_uri(uri)
        self._mask_password()

    @classmethod
    def get(cls, conn_id: str) -> Connection:
        if conn_id and (kept := secrets.connection_in_backend(conn_id)):
            kept._mask_password()
            mask_secret([kept.extra_dejson, {"host": kept.host}])
            return kept
        # The engine reads the environment too, but it can't see what this process has set.
        if text := os.environ.get(f"AIRFLOW_CONN_{str(conn_id).upper()}", "").strip():
            found = cls.from_json(text, conn_id) if text.startswith("{") else cls.from_uri(text, conn_id)
            if found.password == "" and not dialects.switch("empty_passwords_are_kept", running_dialect() or 2):
                found.password = None
            mask_secret(found.extra_dejson)
            return found
        if conn_id and (fields := engine.request("connection.get", conn_id=conn_id, past_backend=True)):
            note_stored(("connection", conn_id), fields.get("extra"), "extra")
            found = cls(**{name: fields.get(name) for name in (*_PLAIN_FIELDS, "extra")})
            found._was_read = True
            return found
        raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined")

    @classmethod
    def get_connection_from_secrets(cls, conn_id: str) -> Connection:
        """Hooks and templates come through here, so that a mock of either name reaches them."""
        return cls.get(conn_id)

    @classmethod
    async def async_get(cls, conn_id: str) -> Connection:
        return cls.get(conn_id)

    @classmethod
    def from_uri(cls, uri: str, conn_id: str | None = None) -> Connection:
        return cls(conn_id, uri=uri)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Connection:
        fields = json.loads(value)
        if fields.get("conn_type"):
            fields["conn_type"] = _type_from_scheme(fields["conn_type"])
        fields["port"] = int(fields["port"]) if fields.get("port") else None
        fields["extra"] = fields.get("extra") or None
        return cls(**{**fields, "conn_id": conn_id})

    def _mask_password(self) -> None:
        if isinstance(self.password, str):
            mask_secret([*{self.password, quote(self.password, safe="")}])
        elif isinstance(self.password, int):
            # A YAML file gives a password of digits as a number.
            mask_secret(self.password)

    def _read_uri(self, uri: str) -> None:
        # The host may have a protocol of its own, as in `http://https://user@host`.
        *schemes, rest = uri.split("://")
        if len(schemes) > 2 or any(mark in "".join(schemes) for mark in "@:"):
            raise AirflowException(f"the URI of connection '{self.conn_id}' has a stray '://': percent-encode it")
        parts = urlsplit(f"//{rest}" if schemes else rest)
        host = unquote(parts.hostname or "")
        if "/" in host:
            # A socket's path, whose case matters.
            host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
        self.conn_type = _type_from_scheme(schemes[0].lower() if schemes else parts.scheme)
        self.host = f"{schemes[1]}://{host}" if host and len(schemes) == 2 else host
        self.login = parts.username and unquote(parts.username)
        self.password = parts.password and unquote(parts.password)
        self.schema = unquote(parts.path[1:])
        self.port = parts.port
        if parts.query:
            query = dict(parse_qsl(parts.query, keep_blank_values=True))
            is_typed = dialects.switch("connection_queries_are_typed", running_dialect() or 2)
            self.extra = query.get(self.EXTRA_KEY, json.dumps(_with_json_read(query) if is_typed else query))

    def get_uri(self) -> str:
        start = f"{self.conn_type.lower().replace('_', '-')}://" if self.conn_type else "//"
        host = self.host or ""
        protocol, separator, bare_host = host.partition("://")
        if separator and protocol != self.conn_type:
            start, host = f"{start}{protocol}://", bare_host
        user = quote(self.login or "", safe="") + ("" if self.password is None else f":{quote(self.password, safe='')}")
        at = "@" if user or (self.port and not host) else ""
        port = f":{self.port}" if self.port else ""
        path = f"/{quote(self.schema, safe='')}" if self.schema else ""
        query = f"{'' if path else '/'}?{self._extra_as_query()}" if self.extra else ""
        return f"{start}{user}{at}{quote(host, safe='')}{port}{path}{query}"

    async def aget_uri(self) -> str:
        await self.aextra_dejson()
        return self.get_uri()

    def _extra_as_query(self) -> str:
        extra = self.extra_dejson
        flat = extra and isinstance(extra, dict) and all(isinstance(value, str) for value in extra.values())
        return urlencode(extra if flat else {self.EXTRA_KEY: self.extra})

    @property
    def extra_dejson(self) -> dict[str, Any]:
        return self.get_extra_dejson()

    async def aextra_dejson(self) -> dict[str, Any]:
        return self.extra_dejson

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        """With `nested`, members that hold JSON text are parsed too."""
        try:
            extra: dict[str, Any] = json.loads(self.extra or "{}")
        except ValueError:
            logging.getLogger(__name__).error("The extra of connection '%s' is not JSON", self.conn_id)
            return {}
        return _with_json_read(extra) if nested else extra

    def get_password(self) -> str | None:
        return self.password

    def set_password(self, value: str | None) -> None:
        self.password = value
        self._mask_password()

    def get_extra(self) -> str | None:
        return self.extra

    def set_extra(self, value: str | None) -> None:
        self.extra = value

    def to_dict(self, *, prune_empty: bool = False, validate: bool = True) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in _PLAIN_FIELDS} | {"extra": self.extra_dejson}
        if validate:
            json.dumps(fields)
        return {name: value for name, value in fields.items() if not (prune_empty and value in (None, {}))}

    def as_json(self) -> str:
        return json.dumps({name: value for name, value in self.to_dict(prune_empty=True).items() if name != "conn_id"})

    def get_hook(self, *, hook_params: dict[str, Any] | None = None) -> Any:
        """The hook of the installed provider that serves this type of connection."""
        from etesian.hooks.discovery import hook_for

        return hook_for(self, hook_params)

    def test_connection(self) -> tuple[bool, str]:
        try:
            hook = self.get_hook()
            if not hasattr(hook, "test_connection"):
                return False, f"{type(hook).__name__} has no test_connection method"
            worked, message = hook.test_connection()
        except Exception as error:
            return False, str(error)
        return worked, message

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Connection) and vars(self) | {"_was_read": 0} == vars(other) | {"_was_read": 0}

    def __hash__(self) -> int:
        return hash(self.conn_id)

    def __repr__(self) -> str:
        return self.conn_id or ""


def _with_json_read(members: dict[str, Any]) -> dict[str, Any]:
    read = dict(members)
    for name, value in members.items():
        with contextlib.suppress(ValueError, TypeError):
            read[name] = json.loads(value)
    return read


def _type_from_scheme(scheme: str) -> str:
    return "postgres" if scheme == "postgresql" else scheme.replace("-", "_")
