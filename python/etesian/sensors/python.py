"""A sensor that asks a Python function."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etesian.sensors.base import BaseSensorOperator, PokeReturnValue
from etesian.utils.operator_helpers import context_merge, determine_kwargs

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class PythonSensor(BaseSensorOperator):
    """Waits until the function's result is true. Only a PokeReturnValue gives the sensor a value."""

    template_fields: Sequence[str] = ("templates_dict", "op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = python_callable
        self.op_args = op_args or []
        self.op_kwargs = op_kwargs or {}
        self.templates_dict = templates_dict

    def poke(self, context: Context) -> bool | PokeReturnValue:
        context_merge(context, self.op_kwargs, templates_dict=self.templates_dict)
        self.log.info("Poking %s", getattr(self.python_callable, "__name__", self.python_callable))
        answer = self.python_callable(*self.op_args, **determine_kwargs(self.python_callable, self.op_args, context))
        return answer if isinstance(answer, PokeReturnValue) else PokeReturnValue(bool(answer))
