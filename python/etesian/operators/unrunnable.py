"""Tasks that etesian cannot run. They load, so that the rest of their file does, and fail with the reason."""

from __future__ import annotations

from typing import Any, NoReturn

from etesian.authoring.operator import BaseOperator
from etesian.exceptions import AirflowFailException


class Unrunnable(BaseOperator):
    _refusal: tuple[str, str]
    """The cause and the fix, which `check` reports too."""

    def execute(self, context: Any) -> NoReturn:
        raise AirflowFailException(": ".join(self._refusal))
