"""A type of Airflow 2.10's, which common.compat of that time imports for every provider that has assets."""

from __future__ import annotations

from typing import Any, TypedDict


class DatasetAliasEvent(TypedDict):
    source_alias_name: str
    dest_dataset_uri: str
    extra: dict[str, Any]
