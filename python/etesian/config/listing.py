"""All the settings at once, for `conf.as_dict()` and the other methods that list them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from etesian.client import engine
from etesian.config import providers
from etesian.config.defaults import BY_DIALECT, DEFAULTS

Name = tuple[str, str]


class Origin(NamedTuple):
    # In Airflow's words: `default`, `airflow.cfg`, `env var` or `cmd`.
    source: str
    is_sensitive: bool


def origins() -> dict[Name, Origin]:
    """By section and key, for each setting that has a value."""
    defaulted = [*BY_DIALECT, *((section, key) for section, keys in DEFAULTS.items() for key in keys)]
    defaulted += [name for name, option in _of_providers() if option.get("default") is not None]
    sources = dict.fromkeys(defaulted, "default")
    sources |= {(section, key): source for section, key, source in engine.request("setting.list")["sources"]}
    sensitive = sensitive_names()
    return {name: Origin(source, name in sensitive) for name, source in sorted(sources.items())}


def sensitive_names() -> set[Name]:
    known = {(section, key) for section, key in engine.request("setting.list")["sensitive"]}
    return known | {name for name, option in _of_providers() if option.get("sensitive")}


def _of_providers() -> Iterator[tuple[Name, dict[str, Any]]]:
    for provider in providers.installed().values():
        for section, description in provider.data.get("config", {}).items():
            for key, option in description.get("options", {}).items():
                yield (section, key), option
