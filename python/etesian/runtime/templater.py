"""What an operator and a notifier have in common: fields that are templates."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from etesian.runtime.nested_templates import NestedTemplates
from etesian.values.fields import template_values

if TYPE_CHECKING:
    import jinja2


class Templater(NestedTemplates):
    template_fields: Collection[str] = ()

    def get_template_env(self, dag: Any = None) -> jinja2.Environment:
        from etesian.runtime import templating

        return templating.jinja_environment(dag)

    def render_template(
        self, content: Any, context: Any, jinja_env: jinja2.Environment | None = None, seen_oids: Any = None
    ) -> Any:
        from etesian.runtime import templating

        return templating.render_value(content, context, jinja_env or self.get_template_env(), self.template_ext)

    def resolve_template_files(self) -> None:
        """Replaces the names of template files by their content."""
        suffixes = tuple(self.template_ext)
        if suffixes and any(isinstance(value, str) and value.endswith(suffixes) for value in template_values(self)):
            from etesian.runtime import templating

            templating.resolve_template_files(self)
        self.prepare_template()

    def prepare_template(self) -> None:
        """Runs after template files have been read and before they are rendered."""
