"""A callback with templated fields."""

from __future__ import annotations

import copy
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

from etesian.runtime.nested_templates import NestedTemplates
from etesian.utils.logging_mixin import LoggingMixin

if TYPE_CHECKING:
    import jinja2


class BaseNotifier(LoggingMixin, NestedTemplates):
    """Subclasses define `notify`. An exception from it is the callback's stored outcome."""

    template_fields: Sequence[str] = ()

    def __init__(self, context: Any = None) -> None:
        super().__init__()
        self.context = context or {}

    def notify(self, context: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define notify")

    async def async_notify(self, context: Any) -> None:
        self.notify(context)

    def __call__(self, context: Any, *of_sla_miss: Any) -> None:
        if of_sla_miss:
            names = ("dag", "task_list", "blocking_task_list", "slas", "blocking_tis")
            context = dict(zip(names, (context, *of_sla_miss), strict=True))
        self._rendered(context).notify(context)

    def __await__(self) -> Generator[Any, None, None]:
        return self._rendered(self.context).async_notify(self.context).__await__()

    def get_template_env(self, dag: Any = None) -> jinja2.Environment:
        from etesian.runtime import templating

        return templating.jinja_environment(dag)

    def render_template(self, content: Any, context: Any, jinja_env: jinja2.Environment | None = None) -> Any:
        from etesian.runtime import templating

        environment = jinja_env or self.get_template_env(context.get("dag"))
        return templating.render_value(content, context, environment, self.template_ext)

    def render_template_fields(self, context: Any, jinja_env: jinja2.Environment | None = None) -> None:
        for name in self.template_fields:
            setattr(self, name, self.render_template(getattr(self, name), context, jinja_env))

    def _rendered(self, context: Any) -> BaseNotifier:
        # One notifier often serves many tasks and events, so its own templates must stay as they are.
        twin = copy.copy(self)
        context.update({name: getattr(self, name) for name in self.template_fields})
        twin.render_template_fields(context)
        return twin
