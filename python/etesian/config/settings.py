"""The settings that give DAGs and tasks their defaults."""

from __future__ import annotations

from datetime import timedelta
from typing import NamedTuple

from etesian import dialect
from etesian.config.configuration import conf


def text(section: str, key: str) -> str | None:
    """None if the setting is unset or empty."""
    return conf.chosen(section, key) or None


def integer(section: str, key: str, default: int) -> int:
    return conf.getint(section, key) if text(section, key) else default


def flag(section: str, key: str, default: bool) -> bool:
    return conf.getboolean(section, key) if text(section, key) else default


def dialect_flag(name: str, number: int) -> bool:
    """A switch of dialects.json that has `settings`. If some of those are set, it is on when any of them is."""
    given = [conf.getboolean("scheduler", key) for key in dialect.settings_of(name, number) if text("scheduler", key)]
    return any(given) if given else bool(dialect.switch(name, number))


class TaskDefaults(NamedTuple):
    owner: str
    queue: str
    retries: int
    retry_delay: timedelta
    weight_rule: str
    execution_timeout: timedelta | None
    email_on_failure: bool
    email_on_retry: bool


def task_defaults() -> TaskDefaults:
    timeout = integer("core", "default_task_execution_timeout", 0)
    return TaskDefaults(
        owner=text("operators", "default_owner") or "airflow",
        queue=text("operators", "default_queue") or "default",
        retries=integer("core", "default_task_retries", 0),
        retry_delay=timedelta(seconds=integer("core", "default_task_retry_delay", 300)),
        weight_rule=text("core", "default_task_weight_rule") or "downstream",
        execution_timeout=timedelta(seconds=timeout) if timeout else None,
        email_on_failure=flag("email", "default_email_on_failure", True),
        email_on_retry=flag("email", "default_email_on_retry", True),
    )


def deferrable_or_default(given: bool | None) -> bool:
    return bool(conf.getboolean("operators", "default_deferrable", fallback=False) if given is None else given)
