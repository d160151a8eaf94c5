"""The checks of a question that a task puts to people, and of their answer."""

from __future__ import annotations

from collections.abc import Collection, Mapping, MutableMapping
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NoReturn, TypedDict

from etesian.exceptions import HITLTimeoutError, HITLTriggerEventError
from etesian.runtime.approvals import HITLUser
from etesian.values.params import Param, ParamsDict


class InputResponse(TypedDict):
    chosen_options: list[str]
    params_input: dict[str, Any]
    responded_at: datetime
    responded_by_user: HITLUser | None
    timedout: bool


class AnswerLog:
    """A try's answers by key, for a function that starts over after each. `latest` is the one that resumed it."""

    def __init__(self, answers: Mapping[str, InputResponse], latest: str) -> None:
        self.answers = answers
        self.latest = latest
        self._taken: set[str] = set()

    def take(self, key: str) -> InputResponse | None:
        """Each answer is given once. None means that the question is new."""
        if key not in self.answers:
            self.check_latest_read()
            return None
        if key in self._taken:
            raise ValueError(f"the answer to {key!r} has been read already: give each question a key of its own")
        self._taken.add(key)
        return self.answers[key]

    def check_latest_read(self) -> None:
        """A function whose keys change each time would otherwise ask for ever."""
        if self.latest not in self._taken:
            raise RuntimeError(f"the answer to {self.latest!r} was never read: give its question a fixed key")


answer_log_var: ContextVar[AnswerLog | None] = ContextVar("answers", default=None)


def validate_options(options: Collection[str]) -> None:
    is_list = isinstance(options, Collection) and not isinstance(options, str)
    if not is_list or not options or not all(isinstance(option, str) for option in options):
        raise ValueError(f"options must be a list of one or more strings, not {options!r}")


def validate_params(params: Mapping[str, Any]) -> None:
    if "_options" in params:
        raise ValueError("a form cannot have a param '_options', which links use for the choice")


def validate_defaults(defaults: Collection[str] | None, options: Collection[str], multiple: bool) -> None:
    for default in defaults or ():
        if default not in options:
            raise ValueError(f"the question's default {default!r} is not one of its options, {list(options)}")
    if len(defaults or ()) > 1 and not multiple:
        raise ValueError("several defaults need multiple=True")


def validate_chosen_options(chosen_options: Collection[str], options: Collection[str]) -> None:
    if unknown := [option for option in chosen_options if option not in options]:
        raise ValueError(f"the answer {unknown[0]!r} is not one of the options {list(options)}")


def validate_params_input(params_input: Mapping[str, Any], params: MutableMapping[str, Any]) -> None:
    """Fills the form in, which checks each value against its field's schema."""
    if params and params_input and set(params) != set(params_input):
        raise ValueError(f"the answer has the fields {sorted(params_input)}, and the form has {sorted(params)}")
    params.update(params_input)


def raise_for_error_event(event: Mapping[str, Any]) -> NoReturn:
    raise (HITLTimeoutError if event["error_type"] == "timeout" else HITLTriggerEventError)(event)


def params_from_serialized(serialized: Mapping[str, Mapping[str, Any]]) -> ParamsDict:
    return ParamsDict({name: Param.deserialize(dict(field), Param.__version__) for name, field in serialized.items()})
