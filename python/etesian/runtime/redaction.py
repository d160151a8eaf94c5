"""Hiding secrets in values that users' code sends elsewhere itself, such as lineage events. The engine masks logs."""

from __future__ import annotations

import functools
import logging
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from etesian.client import masking
from etesian.config.configuration import conf

# The engine has the same words, in src/config/secrets.cpp.
DEFAULT_SENSITIVE_FIELDS = frozenset(
    [
        "access_key",
        "api_key",
        "apikey",
        "auth_header",
        "authorization",
        "bearer",
        "connection_string",
        "dsn",
        "keyfile_dict",
        "passphrase",
        "passwd",
        "password",
        "private_key",
        "proxies",
        "proxy",
        "secret",
        "service_account",
        "service_key",
        "token",
        "webhook_url",
    ]
)
Redactable = Redacted = Any


def get_sensitive_variables_fields() -> frozenset[str]:
    own = conf.getlist("core", "sensitive_var_conn_names", fallback="")
    return DEFAULT_SENSITIVE_FIELDS | {word.lower() for word in own if word}


class SecretsMasker(logging.Filter):
    """OpenLineage's provider copies the public attributes, overrides `_redact` and calls `_redact_all`."""

    MAX_RECURSION_DEPTH = 5

    def __init__(self) -> None:
        super().__init__()
        self.patterns: set[str] = set()
        self.replacer: re.Pattern[str] | None = None
        self.sensitive_variables_fields = list(get_sensitive_variables_fields())
        self.hide_sensitive_var_conn_fields = conf.getboolean("core", "hide_sensitive_var_conn_fields")
        self.min_length_to_mask = conf.getint("logging", "min_length_masked_secret")

    def should_hide_value_for_key(self, name: object) -> bool:
        if not isinstance(name, str) or not self.hide_sensitive_var_conn_fields:
            return False
        in_words = re.sub(r"\W+|(?<=[a-z0-9])(?=[A-Z])", "_", name.strip()).lower()
        return any(word in in_words or word in name.lower() for word in self.sensitive_variables_fields)

    def add_mask(self, secret: Any, name: str | None = None) -> None:
        """With a `name`, the secret counts only if that is sensitive. So it is with each member of a dict."""
        if isinstance(secret, Mapping):
            for key, member in secret.items():
                self.add_mask(member, name if self.should_hide_value_for_key(name) else str(key))
        elif isinstance(secret, str):
            # Masking the stock password would blot out every path and module name.
            is_worth_it = len(secret) >= max(self.min_length_to_mask, 1) and secret.lower() != "airflow"
            if is_worth_it and (not name or self.should_hide_value_for_key(name)):
                self.patterns.add(re.escape(secret))
                self.replacer = _any_of(self.patterns)
        elif isinstance(secret, Iterable) and not isinstance(secret, bytes):
            for item in secret:
                self.add_mask(item, name)

    def reset_masker(self) -> None:
        self.patterns, self.replacer = set(), None

    def redact(self, item: Any, name: str | None = None, max_depth: int | None = None, replacement: str = "***") -> Any:
        """A copy without the known secrets, and without any text that is under a sensitive name."""
        return self._walk(item, name, 0, max_depth or self.MAX_RECURSION_DEPTH, replacement)

    def filter(self, record: logging.LogRecord) -> bool:
        """For a handler of the user's own, whose output the engine never sees."""
        if self.replacer:
            record.msg, record.args = self.redact(record.getMessage()), ()
            if record.exc_info:
                record.exc_text = self.redact(logging.Formatter().formatException(record.exc_info))
        return True

    def _walk(self, item: Any, name: str | None, depth: int, max_depth: int, replacement: str) -> Any:
        # A subclass written for Airflow 2 takes no `replacement`.
        chosen = {} if replacement == "***" else {"replacement": replacement}
        return self._redact(item, name, depth, max_depth, **chosen)

    def _redact(self, item: Any, name: str | None, depth: int, max_depth: int, replacement: str = "***") -> Any:
        if self.should_hide_value_for_key(name):
            return self._redact_all(item, depth, max_depth, replacement=replacement)
        if isinstance(item, dict):
            return {key: self._walk(member, key, depth + 1, max_depth, replacement) for key, member in item.items()}
        if isinstance(item, list | tuple | set):
            items = [self._walk(each, None, depth + 1, max_depth, replacement) for each in item]
            return items if isinstance(item, list) else tuple(items)
        if isinstance(item, Enum):
            return self._walk(item.value, name, depth, max_depth, replacement)
        if type(item).__name__ == "V1EnvVar":
            fields = item.to_dict()
            hidden = {"value": replacement} if self.should_hide_value_for_key(item.name) else {}
            return self._walk(fields | hidden, name, depth, max_depth, replacement)
        if isinstance(item, str) and self.patterns:
            # OpenLineage's copy shares `patterns`, while its `replacer` lacks the secrets that were met later.
            return _any_of(self.patterns).sub(lambda _: replacement, item)
        return item

    def _redact_all(
        self, item: Any, depth: int, max_depth: int = MAX_RECURSION_DEPTH, *, replacement: str = "***"
    ) -> Any:
        if isinstance(item, str) or depth > max_depth:
            return replacement
        hide = functools.partial(self._redact_all, depth=depth + 1, max_depth=max_depth, replacement=replacement)
        if isinstance(item, dict):
            return {key: hide(member) for key, member in item.items()}
        if isinstance(item, list | tuple | set):
            return (list if isinstance(item, list) else tuple)(map(hide, item))
        return item


def _any_of(patterns: set[str]) -> re.Pattern[str]:
    # The longest first, or a secret that begins with another would be only half hidden.
    return re.compile("|".join(sorted(patterns, key=len, reverse=True)))


@functools.cache
def shared_masker() -> SecretsMasker:
    """Knows every secret that this process has met, or meets later."""
    masker = SecretsMasker()
    masking.pass_secrets_to(masker.add_mask)
    return masker


def redact(value: Any, name: str | None = None, max_depth: int | None = None, replacement: str = "***") -> Any:
    return shared_masker().redact(value, name, max_depth, replacement)


def should_hide_value_for_key(name: object) -> bool:
    return shared_masker().should_hide_value_for_key(name)


def reset_secrets_masker() -> None:
    """`redact` forgets the secrets so far. The engine still hides them in logs."""
    shared_masker().reset_masker()
