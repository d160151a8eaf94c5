"""A Connection that names an index of Python packages."""

from __future__ import annotations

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
        user = ":".join(quote(part, safe="") for part in (connection.login, connection.password) if part)
        return f"{scheme}://{user}{'@' if user else ''}{rest}"

    get_conn = get_connection_url
