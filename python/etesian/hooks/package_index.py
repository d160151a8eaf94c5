"""A Connection that names an index of Python packages."""

from __future__ import annotations

import subprocess
import sys
from typing import Any
from urllib.parse import quote

from etesian.hooks.base import BaseHook


class PackageIndexHook(BaseHook):
    conn_name_attr = "pi_conn_id"
    default_conn_name = "package_index_default"
    conn_type = "package_index"
    hook_name = "Package Index (Python)"

    def __init__(self, pi_conn_id: str = default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pi_conn_id = pi_conn_id

    def get_connection_url(self) -> str:
        """The Connection's `host`, which is a URL, with its login and password put in."""
        connection = self.get_connection(self.pi_conn_id)
        scheme, separator, rest = (connection.host or "").partition("://")
        if not separator:
            raise ValueError(f"the host of connection {self.pi_conn_id!r} must be the URL of a package index")
        host, slash, path = rest.partition("/")
        parts = (connection.login, connection.password) if connection.login else ()
        user = ":".join(quote(part, safe="") for part in parts if part)
        return f"{scheme}://{user}{'@' if user else ''}{host.rpartition('@')[2]}{slash}{path}"

    def get_conn(self) -> str:
        return self.get_connection_url()

    def test_connection(self) -> tuple[bool, str]:
        """Searches the index for a package. Status 23 is pip's for a search that found nothing."""
        search = [sys.executable, "-m", "pip", "search", "no-such-package", "--no-input", "--index"]
        ended = subprocess.run([*search, self.get_connection_url()], capture_output=True, check=False)
        host = self.get_connection(self.pi_conn_id).host
        if ended.returncode in (0, 23):
            return True, f"the index at {host} answers"
        return False, f"searching the index at {host} failed: {ended.stderr!r}"

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        hints = {"host": "such as https://packages.example.com/simple", "login": "a user", "password": "its password"}
        return {"hidden_fields": ["schema", "port", "extra"], "relabeling": {"host": "URL"}, "placeholders": hints}
