"""The methods that an operator calls on itself while it runs."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any, NoReturn

from etesian.exceptions import TaskDeferred
from etesian.runtime.templater import Templater

if TYPE_CHECKING:
    import jinja2

    from etesian.authoring.dag import DAG


class RunningTask(Templater):
    """A base of BaseOperator."""

    _dag: DAG | None
    render_template_as_native_obj: bool | None = None
    # Whether that was an argument of its own.
    _chose_rendering = False

    def _renders_native(self) -> bool | None:
        """None leaves it to the DAG. Airflow 2 has no such argument, so there it means nothing in default_args."""
        own = self.render_template_as_native_obj
        return own if own is None or self._chose_rendering or not self._dag or self._dag.dialect == 3 else None

    def get_template_env(self, dag: DAG | None = None) -> jinja2.Environment:
        from etesian.runtime import templating

        return templating.jinja_environment(dag or self._dag, native=self._renders_native())

    def render_template_fields(self, context: Any, jinja_env: jinja2.Environment | None = None) -> None:
        from etesian.runtime import templating

        environment = jinja_env or self.get_template_env()
        # KubernetesPodOperator overrides this, to prepare a field first.
        self._do_render_template_fields(self, templating.field_names(self), context, environment, set())

    def xcom_push(self, context: Any, key: str, value: Any) -> None:
        context["ti"].xcom_push(key=key, value=value)

    def xcom_pull(self, context: Any, *args: Any, **kwargs: Any) -> Any:
        return context["ti"].xcom_pull(*args, **kwargs)

    def defer(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> NoReturn:
        raise TaskDeferred(trigger=trigger, method_name=method_name, kwargs=kwargs, timeout=timeout)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Any) -> Any:
        from etesian.values import triggers

        if next_method == triggers.FAIL_METHOD:
            triggers.raise_failure(next_kwargs or {})
        return getattr(self, next_method)(context, **(next_kwargs or {}))
