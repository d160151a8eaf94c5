"""`conf`: the settings, as the engine reads them from `airflow.cfg`, the environment and the defaults."""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from etesian.client import engine
from etesian.exceptions import AirflowConfigException

_REQUIRED: Any = object()
_TRUTH = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}
_CORE_SECTIONS = {
    "api",
    "core",
    "dag_processor",
    "email",
    "etesian",
    "logging",
    "operators",
    "scheduler",
    "secrets",
    "sensors",
    "smtp",
    "triggerer",
    "workers",
}
_DEFAULTS = {
    ("email", "email_backend"): "etesian.runtime.email.send_email_smtp",
    ("email", "email_conn_id"): "smtp_default",
    ("email", "ssl_context"): "default",
    ("kubernetes_executor", "worker_container_repository"): "",
    ("kubernetes_executor", "worker_container_tag"): "",
    ("logging", "log_format"): "[%(asctime)s] %(levelname)s - %(message)s",
    ("logging", "remote_base_log_folder"): "",
    ("scheduler", "child_process_log_directory"): "{AIRFLOW_HOME}/logs/scheduler",
}


class AirflowConfigParser:
    """Each getter takes `fallback=`, without which a missing setting is an error."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], str | None] = {}
        self._changed: dict[tuple[str, str], str] = {}

    def _find(self, section: str, key: str) -> str | None:
        name = section, key = section.lower(), key.lower()
        # This process may have set the variable after the engine started.
        variable = os.environ.get(f"AIRFLOW__{section.replace('.', '_').upper()}__{key.upper()}")
        # Tasks have this one empty, only to stop Apache Airflow.
        if variable or (variable is not None and key != "unit_test_mode"):
            return os.path.expanduser(os.path.expandvars(variable))
        if name in self._changed:
            return self._changed[name]
        if name not in self._answers or not engine.in_job():
            self._answers[name] = engine.request("setting.get", section=section, key=key)
        return _default(section, key) if (answer := self._answers[name]) is None else answer

    def _convert(self, section: str, key: str, fallback: Any, convert: Callable[[str], Any], kind: str) -> Any:
        text = self._find(section, key)
        if text is None:
            if fallback is _REQUIRED:
                raise AirflowConfigException(f"the setting [{section}] {key} is not set")
            if not isinstance(fallback, str):
                return fallback
            text = fallback
        try:
            return convert(text)
        except (ValueError, KeyError, ImportError, AttributeError) as error:
            raise AirflowConfigException(f"the setting [{section}] {key} is {text!r}, which is not {kind}") from error

    def get(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> Any:
        return self._convert(section, key, fallback, str, "text")

    def get_mandatory_value(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> str:
        if (value := self.get(section, key, fallback)) is None:
            raise ValueError(f"the setting [{section}] {key} is not set")
        return str(value)

    def getboolean(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> bool:
        def truth(text: str) -> bool:
            return _TRUTH[text.partition("#")[0].strip().lower()]

        return bool(self._convert(section, key, fallback, truth, "true or false"))

    def getint(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> int:
        return int(self._convert(section, key, fallback, int, "a whole number"))

    def getfloat(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> float:
        return float(self._convert(section, key, fallback, float, "a number"))

    def getlist(self, section: str, key: str, delimiter: str = ",", fallback: Any = _REQUIRED, **_: object) -> Any:
        def split(text: str) -> list[str]:
            return [item.strip() for item in text.split(delimiter)]

        return self._convert(section, key, fallback, split, "a list")

    def getjson(self, section: str, key: str, fallback: Any = None, **_: object) -> Any:
        return self._convert(section, key, None, json.loads, "JSON") if self._find(section, key) else fallback

    def gettimedelta(self, section: str, key: str, fallback: Any = None, **_: object) -> Any:
        return timedelta(seconds=self.getint(section, key)) if self._find(section, key) else fallback

    def getimport(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> Any:
        def load(path: str) -> Any:
            module, _, name = path.rpartition(".")
            return getattr(importlib.import_module(module), name) if path else None

        return self._convert(section, key, fallback, load, "the dotted path of something importable")

    def getsection(self, section: str) -> dict[str, Any] | None:
        """The section's settings, with numbers and booleans converted."""
        texts = self._section(section)
        return None if texts is None else {key: _guess_type(text) for key, text in texts.items()}

    def _section(self, section: str) -> dict[str, str] | None:
        stored = engine.request("setting.section", section=section.lower())
        changed = {key: text for (name, key), text in self._changed.items() if name == section.lower()}
        return (stored or {}) | changed if changed else stored

    def has_option(self, section: str, option: str, **_: object) -> bool:
        return self._find(section, option) is not None

    def has_section(self, section: str) -> bool:
        return self._section(section) is not None

    def set(self, section: str, option: str, value: str) -> None:
        """Changes a setting for this process only."""
        self._changed[section.lower(), option.lower()] = value

    def learn(self, section: str, key: str, answer: str | None) -> None:
        """Takes what the engine would answer, before it is asked."""
        self._answers[section, key] = answer

    def forget(self) -> None:
        """Drops the answers that the engine has given so far."""
        self._answers.clear()

    def __getitem__(self, section: str) -> dict[str, str]:
        if (texts := self._section(section)) is None:
            raise KeyError(section)
        return texts


def _default(section: str, key: str) -> str | None:
    """For the settings that only Python reads. Each provider declares its own."""
    text = _DEFAULTS.get((section, key))
    if text is None and section not in _CORE_SECTIONS:
        from etesian.config import providers

        text = providers.default_setting(section, key)
    return text and text.replace("{AIRFLOW_HOME}", airflow_home()).replace("{{", "{").replace("}}", "}")


def _guess_type(text: str) -> Any:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return _TRUTH.get(text.lower(), text)


conf = AirflowConfigParser()


def airflow_home() -> str:
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))
