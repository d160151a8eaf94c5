"""Two private methods of Airflow's rendering that providers call and override.

KubernetesPodOperator, for one, overrides the second to reach the templates inside Kubernetes' own objects.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any


class NestedTemplates:
    template_ext: Sequence[str] = ()

    def _do_render_template_fields(
        self, parent: Any, template_fields: Iterable[str], context: Any, jinja_env: Any, seen_oids: set[int]
    ) -> None:
        from etesian.runtime.templating import render_members

        names = list(template_fields)
        render_members(parent, names, context, jinja_env, self.template_ext, set())
        self._offer_nested(parent, names, context, jinja_env, seen_oids)

    def _render_nested_template_fields(self, value: Any, context: Any, jinja_env: Any, seen_oids: set[int]) -> None:
        """Receives each object inside a rendered field. One that has `template_fields` is rendered already."""

    def _offer_nested(self, parent: Any, names: Iterable[str], context: Any, jinja_env: Any, seen: set[int]) -> None:
        if type(self)._render_nested_template_fields is NestedTemplates._render_nested_template_fields:
            return
        values = [getattr(parent, name) for name in names]
        for value in values:
            if isinstance(value, dict | list | tuple | set):
                values.extend(value.values() if isinstance(value, dict) else value)
            elif not isinstance(value, str):
                self._render_nested_template_fields(value, context, jinja_env, seen)
