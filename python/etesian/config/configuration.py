"""`conf`: the settings, as the engine reads them from `airflow.cfg`, the environment and the defaults."""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import IO, Any

from etesian import dialect as dialects
from etesian.client import engine
from etesian.exceptions import AirflowConfigException

_REQUIRED: Any = object()
_TRUTH = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}
# No provider declares a setting in these, so none is imported to ask.
_CORE_SECTIONS = {
    "api",
    "core",
    "dag_processor",
    "database",
    "email",
    "etesian",
    "logging",
    "metrics",
    "operators",
    "scheduler",
    "secrets",
    "sensors",
    "smtp",
    "state_store",
    "triggerer",
    "webserver",
    "workers",
}
# Airflow 2 renamed this whole section, and the engine reads nothing from it.
_SAME_SECTIONS = dict.fromkeys(("kubernetes", "kubernetes_executor"), ("kubernetes_executor", "kubernetes"))
# The sections that were split off from each. A setting keeps its default under its old name.
_SPLIT_OFF = {"core": ("logging", "database"), "scheduler": ("metrics",)}


class AirflowConfigParser:
    """Each getter takes `fallback=`, without which a missing setting is an error. A change is for this process."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], str | None] = {}
        # None stands for a setting that has been removed.
        self._changed: dict[tuple[str, str], str | None] = {}
        self._added_sections: list[str] = []
        # The dialect of the task that is running, on which a few defaults depend.
        self.running_dialect: Callable[[], int | None] = lambda: None

    def chosen(self, section: str, key: str) -> str | None:
        """The value that was set, or the engine's default. Defaults that only Airflow needs are left out."""
        section, key = section.lower(), key.lower()
        texts = (self._chosen(each, key) for each in _SAME_SECTIONS.get(section, (section,)))
        return next((text for text in texts if text is not None), None)

    def _chosen(self, section: str, key: str) -> str | None:
        name = section, key
        # This process may have set the variable after the engine started.
        variable = os.environ.get(f"AIRFLOW__{section.replace('.', '_').upper()}__{key.upper()}")
        # Tasks have this one empty, only to stop Apache Airflow.
        if variable or (variable is not None and key != "unit_test_mode"):
            return os.path.expanduser(os.path.expandvars(variable))
        if name in self._changed:
            return self._changed[name]
        if name not in self._answers or not engine.in_job():
            self._answers[name] = engine.request("setting.get", section=section, key=key)
        return self._answers[name]

    def _find(self, section: str, key: str) -> str | None:
        text = self.chosen(section, key)
        is_settled = text is not None or (section.lower(), key.lower()) in self._changed
        return text if is_settled else self._default(section.lower(), key.lower())

    def _default(self, section: str, key: str) -> str | None:
        """For the settings that only Python reads. Each provider declares its own."""
        from etesian.config.defaults import BY_DIALECT, DEFAULTS

        if switch := BY_DIALECT.get((section, key)):
            dialect = self.running_dialect() or (2 if self.chosen("etesian", "dialect") == "2" else 3)
            return str(dialects.switch(switch, dialect))
        section = _SAME_SECTIONS.get(section, (section,))[0]
        text = None
        if section not in _CORE_SECTIONS:
            from etesian.config import providers

            text = providers.default_setting(section, key)
            text = text and text.replace("{{", "{").replace("}}", "}")
        for each in (section, *_SPLIT_OFF.get(section, ())):
            text = DEFAULTS.get(each, {}).get(key) if text is None else text
        return text and text.replace("{AIRFLOW_HOME}", airflow_home())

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
        return str(_mandatory(self.get(section, key, fallback), section, key))

    def get_mandatory_list_value(self, section: str, key: str, **options: Any) -> list[str]:
        return list(_mandatory(self.getlist(section, key, **options), section, key))

    def get_default_value(self, section: str, key: str, fallback: Any = None, raw: bool = False, **_: object) -> Any:
        section, key = section.lower(), key.lower()
        defaults = engine.request("setting.list", section=section)["defaults"]
        text = next((value for _, name, value in defaults if name == key), None)
        text = self._default(section, key) if text is None else text.replace("{home}", airflow_home())
        return fallback if text is None else _escaped(text, raw)

    def getboolean(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> bool:
        def truth(text: str) -> bool:
            return _TRUTH[text.partition("#")[0].strip().lower()]

        return bool(self._convert(section, key, fallback, truth, "true or false"))

    def getint(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> int:
        def whole(text: str) -> int:
            return int(float(text)) if "." in text and float(text).is_integer() else int(text)

        return int(self._convert(section, key, _REQUIRED if fallback is None else fallback, whole, "a whole number"))

    def getfloat(self, section: str, key: str, fallback: Any = _REQUIRED, **_: object) -> float:
        return float(self._convert(section, key, _REQUIRED if fallback is None else fallback, float, "a number"))

    def getlist(self, section: str, key: str, delimiter: str = ",", fallback: Any = _REQUIRED, **_: object) -> Any:
        def split(text: str) -> list[str]:
            return [item.strip() for item in text.split(delimiter)] if text else []

        return self._convert(section, key, fallback, split, "a list")

    def getenum(self, section: str, key: str, enum_class: Any, fallback: Any = _REQUIRED, **_: object) -> Any:
        """The member with that name. The fallback also stands in for a name that is none of them."""
        members = enum_class.__members__
        name = self.get(section, key, fallback)
        if name not in members and fallback not in members:
            raise AirflowConfigException(f"the setting [{section}] {key} is {name!r}, not one of {', '.join(members)}")
        return members[name if name in members else fallback]

    def getenumlist(self, section: str, key: str, enum_class: Any, delimiter: str = ",", **options: Any) -> list[Any]:
        names = self.getlist(section, key, delimiter, options.get("fallback", []))
        return [enum_class[name] for name in names if name in enum_class.__members__]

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
        from etesian.config.defaults import BY_DIALECT, DEFAULTS

        section = section.lower()
        names = _SAME_SECTIONS.get(section, (section,))
        stored = [engine.request("setting.section", section=name) for name in names]
        keys = [key for each in (DEFAULTS.get(names[0]), *stored) for key in each or ()]
        keys += [key for name, key in (*BY_DIALECT, *self._changed) if name in names]
        if section not in _CORE_SECTIONS:
            from etesian.config import providers

            for provider in providers.installed().values():
                keys += provider.data.get("config", {}).get(names[0], {}).get("options", ())
        texts = {key: text for key in keys if (text := self._find(section, key)) is not None}
        return texts if texts or section in self._added_sections or {} in stored else None

    def as_dict(
        self,
        display_source: bool = False,
        display_sensitive: bool = False,
        raw: bool = False,
        include_env: bool = True,
        include_cmds: bool = True,
        include_secret: bool = True,
    ) -> dict[str, dict[str, Any]]:
        """By section and key. With `display_source`, each value is paired with where it comes from."""
        from etesian.config.listing import Origin, origins

        if not (display_sensitive or (include_env and include_cmds and include_secret)):
            raise ValueError("include_env, include_cmds and include_secret can be false only with display_sensitive")
        found = origins()
        for name in self._changed:
            source, is_sensitive = found.get(name, Origin("default", False))
            found[name] = Origin(source if source == "env var" else "airflow.cfg", is_sensitive)
        sections: dict[str, dict[str, Any]] = {section: {} for section in self._added_sections}
        for (section, key), (source, is_sensitive) in found.items():
            if not {"env var": include_env, "cmd": include_cmds}.get(source, True):
                source, text = "default", self.get_default_value(section, key)
            else:
                is_hidden = is_sensitive and not display_sensitive and (source == "cmd" or self._find(section, key))
                text = "< hidden >" if is_hidden else self._find(section, key)
            if text is not None:
                text = _escaped(text, raw)
                sections.setdefault(section, {})[key] = (text, source) if display_source else text
        return sections

    def write(self, file: IO[str], section: str | None = None, **_: object) -> None:
        """As an airflow.cfg with no comments."""
        for name, texts in self.as_dict(display_sensitive=True, raw=True).items():
            if section in (None, name):
                lines = (f"{key} = {text}".replace("\n", "\n    ") + "\n" for key, text in texts.items())
                file.write(f"[{name}]\n{''.join(lines)}\n")

    def is_sensitive_option(self, section: str, key: str) -> bool:
        from etesian.config.listing import sensitive_names

        return (section.lower(), key.lower()) in sensitive_names()

    @property
    def sensitive_config_values(self) -> Any:
        from etesian.config.listing import sensitive_names

        return sensitive_names()

    def sections(self) -> list[str]:
        from etesian.config.listing import origins

        names = (name for name in (*origins(), *self._changed) if self._changed.get(name, "") is not None)
        return list(dict.fromkeys([*(section for section, _ in names), *self._added_sections]))

    def options(self, section: str) -> list[str]:
        return list(self._existing(section))

    get_sections_including_defaults = keys = sections
    get_options_including_defaults = options

    def items(self, section: str | None = None, raw: bool = False) -> list[tuple[str, Any]]:
        """A section's keys with their texts, or else each section's name with its settings."""
        if section is None:
            return [(name, self[name]) for name in self.sections()]
        return [(key, _escaped(text, raw)) for key, text in self._existing(section).items()]

    def values(self) -> list[dict[str, str]]:
        return [texts for _, texts in self.items()]

    def _existing(self, section: str) -> dict[str, str]:
        if (texts := self._section(section)) is None:
            import configparser

            raise configparser.NoSectionError(section)
        return texts

    def has_option(self, section: str, option: str, **_: object) -> bool:
        return self._find(section, option) is not None

    def has_section(self, section: str) -> bool:
        return self._section(section) is not None

    __contains__ = has_section

    def __iter__(self) -> Iterator[str]:
        return iter(self.sections())

    def __getitem__(self, section: str) -> dict[str, str]:
        if (texts := self._section(section)) is None:
            raise KeyError(section)
        return _Section(self, section, texts)

    def set(self, section: str, option: str, value: str | None = None) -> None:
        self._changed[section.lower(), option.lower()] = value

    def add_section(self, section: str) -> None:
        if section.lower() in self._added_sections:
            import configparser

            raise configparser.DuplicateSectionError(section)
        self._added_sections.append(section.lower())

    def remove_option(self, section: str, option: str, remove_default: bool = True) -> None:
        self.set(section, option, None if remove_default else self.get_default_value(section, option))

    def remove_section(self, section: str) -> bool:
        """Its settings go back to their defaults."""
        texts = self._section(section)
        for key in texts or ():
            self.remove_option(section, key, remove_default=False)
        self._added_sections = [name for name in self._added_sections if name != section.lower()]
        return texts is not None

    def read_dict(self, dictionary: Mapping[str, Mapping[str, Any]], source: str = "<dict>") -> None:
        for section, values in dictionary.items():
            for key, value in values.items():
                self.set(section, key, str(value))

    def read_string(self, string: str, source: str = "<string>") -> None:
        import configparser

        parser = configparser.ConfigParser()
        parser.read_string(string, source)
        self.read_dict({name: parser[name] for name in parser.sections()})

    def read_file(self, f: Iterable[str], source: str | None = None) -> None:
        self.read_string("".join(f), source or "<file>")

    def read(self, filenames: Any, encoding: str | None = None) -> list[str]:
        """Returns the names of those files that exist."""
        names = [filenames] if isinstance(filenames, str | bytes | os.PathLike) else filenames
        found = [os.fsdecode(name) for name in names if os.path.isfile(name)]
        for name in found:
            with open(name, encoding=encoding) as file:
                self.read_file(file, name)
        return found

    def remove_all_read_configurations(self) -> None:
        for section in self.sections():
            self.remove_section(section)

    def load_test_config(self) -> None:
        """Turns on `[core] unit_test_mode`, under which the engine too leaves airflow.cfg unread."""
        os.environ["AIRFLOW__CORE__UNIT_TEST_MODE"] = "True"
        self._changed.clear()
        self.forget()

    def learn(self, section: str, key: str, answer: str | None) -> None:
        """Takes what the engine would answer, before it is asked."""
        self._answers[section, key] = answer

    def forget(self) -> None:
        """Drops the answers that the engine has given so far."""
        self._answers.clear()

    invalidate_cache = forget


class _Section(dict[str, str]):
    """What `conf[section]` gives. Assigning to it changes the setting."""

    def __init__(self, parser: AirflowConfigParser, name: str, texts: dict[str, str]) -> None:
        super().__init__(texts)
        self.parser, self.name = parser, name

    def __missing__(self, key: str) -> str:
        if key.lower() not in self:
            raise KeyError(key)
        return self[key.lower()]

    def __setitem__(self, key: str, value: str) -> None:
        super().__setitem__(key.lower(), value)
        self.parser.set(self.name, key, value)

    def getint(self, key: str, fallback: Any = None) -> Any:
        return self.parser.getint(self.name, key) if key.lower() in self else fallback

    def getfloat(self, key: str, fallback: Any = None) -> Any:
        return self.parser.getfloat(self.name, key) if key.lower() in self else fallback

    def getboolean(self, key: str, fallback: Any = None) -> Any:
        return self.parser.getboolean(self.name, key) if key.lower() in self else fallback


def _mandatory(value: Any, section: str, key: str) -> Any:
    if value is None:
        raise ValueError(f"the setting [{section}] {key} is not set")
    return value


def _escaped(text: str, raw: bool) -> str:
    """A raw value is as it would be written in a file."""
    return text.replace("%", "%%") if raw else text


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
