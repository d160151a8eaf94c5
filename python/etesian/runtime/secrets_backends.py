"""The base class of secrets backends, and those that come with Airflow."""

from __future__ import annotations

import json
import os
from typing import Any

from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime.connection import Connection
from etesian.utils.logging_mixin import LoggingMixin


class BaseSecretsBackend:
    """A subclass has `get_variable`, and `get_conn_value` or `get_connection`. Each gives None for what it lacks."""

    def __init__(self, **kwargs: Any) -> None:
        pass

    @staticmethod
    def build_path(path_prefix: str, secret_id: str, sep: str = "/") -> str:
        return sep.join((path_prefix, secret_id))

    def get_conn_value(self, conn_id: str) -> str | None:
        """A URI, or a JSON object."""
        return self.get_conn_uri(conn_id)

    def get_conn_uri(self, conn_id: str) -> str | None:
        """The name that `get_conn_value` had before Airflow 2.3."""
        raise NotImplementedError

    def deserialize_connection(self, conn_id: str, value: str) -> Connection:
        text = value.strip()
        return Connection.from_json(text, conn_id) if text.startswith("{") else Connection.from_uri(text, conn_id)

    def get_connection(self, conn_id: str) -> Connection | None:
        text = self.get_conn_value(conn_id)
        return self.deserialize_connection(conn_id, text) if text else None

    def get_variable(self, key: str) -> str | None:
        raise NotImplementedError

    def get_config(self, key: str) -> str | None:
        return None


class EnvironmentVariablesBackend(BaseSecretsBackend):
    def get_conn_value(self, conn_id: str) -> str | None:
        return os.environ.get(f"AIRFLOW_CONN_{conn_id.upper()}")

    def get_variable(self, key: str) -> str | None:
        return os.environ.get(f"AIRFLOW_VAR_{key.upper()}")


class MetastoreBackend(BaseSecretsBackend):
    """What the engine has: its environment, and then its database."""

    def get_connection(self, conn_id: str, session: Any = None) -> Connection | None:
        fields = engine.request("connection.get", conn_id=conn_id, past_backend=True)
        return Connection(**fields) if fields else None

    def get_variable(self, key: str, session: Any = None) -> str | None:
        text: str | None = engine.request("variable.get", key=key, past_backend=True)
        return text


class LocalFilesystemBackend(BaseSecretsBackend, LoggingMixin):
    """Reads its .json, .yaml or .env files at every look-up, so an edit counts at once."""

    def __init__(self, variables_file_path: str | None = None, connections_file_path: str | None = None) -> None:
        self.variables_file = variables_file_path
        self.connections_file = connections_file_path

    def get_variable(self, key: str) -> str | None:
        return load_variables(self.variables_file).get(key) if self.variables_file else None

    def get_connection(self, conn_id: str) -> Connection | None:
        entries = _entries_of(self.connections_file) if self.connections_file else {}
        return _connection(conn_id, entries[conn_id]) if conn_id in entries else None


def load_variables(file_path: str) -> dict[str, Any]:
    return _entries_of(file_path)


def load_connections_dict(file_path: str) -> dict[str, Connection]:
    return {conn_id: _connection(conn_id, entry) for conn_id, entry in _entries_of(file_path).items()}


def _connection(conn_id: str, entry: Any) -> Connection:
    if isinstance(entry, str):
        return BaseSecretsBackend().deserialize_connection(conn_id, entry)
    if not isinstance(entry, dict):
        raise AirflowException(f"the connection '{conn_id}' has to be a URI or an object")
    if "extra" in entry and "extra_dejson" in entry:
        raise AirflowException(f"the connection '{conn_id}' has both extra and extra_dejson")
    if entry.get("conn_id", conn_id) != conn_id:
        raise AirflowException(f"the connection '{conn_id}' has another conn_id inside it")
    fields: dict[str, Any] = {name.removesuffix("_dejson"): value for name, value in entry.items()}
    fields["conn_id"] = conn_id
    return Connection(**fields)


def _entries_of(path: str) -> dict[str, Any]:
    """As in Airflow, a list stands for its one item. No message quotes the file, which holds secrets."""
    readers = {".env": _read_env, ".json": _read_json, ".yaml": _read_yaml, ".yml": _read_yaml}
    if (reader := readers.get("." + path.rpartition(".")[2].lower())) is None:
        raise AirflowException(f"{path}: a file of secrets has to end in {', '.join(readers)}")
    with open(path, encoding="utf-8-sig") as file:
        entries = reader(file.read(), path)
    if not isinstance(entries, dict):
        raise AirflowException(f"{path} has to hold an object, with a member for each secret")
    if repeated := [key for key, value in entries.items() if isinstance(value, list) and len(value) != 1]:
        raise AirflowException(f"{path} has to have exactly one value for '{repeated[0]}'")
    return {key: value[0] if isinstance(value, list) else value for key, value in entries.items()}


def _read_env(text: str, path: str) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            key, _, value = line.partition("=")
            if not (key and value):
                raise AirflowException(f"{path}:{number}: the line is not KEY=VALUE")
            entries.setdefault(key, []).append(value)
    return entries


def _read_json(text: str, path: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise AirflowException(f"{path}:{error.lineno}: it is not JSON: {error.msg}") from None


def _read_yaml(text: str, path: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise AirflowException(f"{path}:{line}: it is not YAML: {error.problem}") from None
