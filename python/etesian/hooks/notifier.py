"""A callback with templated fields."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etesian.runtime.templater import Templater
from etesian.utils.logging_mixin import LoggingMixin

if TYPE_CHECKING:
    import jinja2


class BaseNotifier(LoggingMixin, Templater):
    """Subclasses define `notify`. An exception from it is the callback's stored outcome."""

    template_fields: Sequence[str] = ()
    # By field, its template and what the last call made of that.
    _last_rendered: Mapping[str, tuple[Any, Any]] = {}

    def __init__(self, context: Any = None) -> None:
        super().__init__()
        self.context = context or {}
        self.resolve_template_files()

    def notify(self, context: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define notify")

    async def async_notify(self, context: Any) -> None:
        self.notify(context)

    def __call__(self, context: Any, *of_sla_miss: Any) -> None:
        if of_sla_miss:
            names = ("dag", "task_list", "blocking_task_list", "slas", "blocking_tis")
            context = dict(zip(names, (context, *of_sla_miss), strict=True))
            if context["slas"] is None:
                # Airflow 3 has no SLAs, and so no such member.
                del context["slas"]
        self._render_for(context)
        self.notify(context)

    def __await__(self) -> Generator[Any, None, None]:
        self._render_for(self.context)
        return self.async_notify(self.context).__await__()

    def render_template(
        self, content: Any, context: Any, jinja_env: jinja2.Environment | None = None, seen_oids: Any = None
    ) -> Any:
        return super().render_template(content, context, jinja_env or self.get_template_env(context.get("dag")))

    def render_template_fields(self, context: Any, jinja_env: jinja2.Environment | None = None) -> None:
        for name in self.template_fields:
            setattr(self, name, self.render_template(getattr(self, name), context, jinja_env))

    def _render_for(self, context: Any) -> None:
        # One notifier often serves many tasks and events, so each call starts again from the templates.
        for name, (template, rendered) in self._last_rendered.items():
            if getattr(self, name) is rendered:
                setattr(self, name, template)
        templates = {name: getattr(self, name) for name in self.template_fields}
        context.update(templates)
        try:
            self.render_template_fields(context)
        finally:
            self._last_rendered = {name: (template, getattr(self, name)) for name, template in templates.items()}
