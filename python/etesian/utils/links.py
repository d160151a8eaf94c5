"""Links that an operator offers to a web page."""

from __future__ import annotations

from typing import Any


class BaseOperatorLink:
    name: str
    operators: list[type] = []

    @property
    def xcom_key(self) -> str:
        return f"_link_{type(self).__name__}"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        raise NotImplementedError(f"{type(self).__name__} must define get_link")
