"""Renders an operator's template fields, through whatever containers and objects they hold."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etesian.storage.path import ObjectStoragePath
from etesian.values.fields import ResolveMixin

if TYPE_CHECKING:
    import jinja2

_log = logging.getLogger(__name__)


def jinja_environment(dag: Any, force_sandboxed: bool = False, native: bool | None = None) -> jinja2.Environment:
    """A new environment with the search path, macros and options of `dag`, if any. `native` outranks the DAG's."""
    from etesian.utils import jinja

    return jinja.new_environment(dag, False if force_sandboxed else native)


def render_value(
    value: Any,
    context: Mapping[str, Any],
    env: jinja2.Environment,
    template_ext: Sequence[str] = (),
    seen: set[int] | None = None,
) -> Any:
    """Containers are copied. An object with `template_fields` of its own is rendered in place, once."""
    from etesian.utils import jinja

    extensions = tuple(template_ext)
    visited = set() if seen is None else seen

    def render(value: Any) -> Any:
        if isinstance(value, str):
            if value.endswith(extensions):
                return jinja.render_template(_template_file(value, env), context)
            return jinja.render_text(str.__str__(value), context, env)
        if isinstance(value, ResolveMixin):
            return value.resolve(context)
        if isinstance(value, tuple):
            items = [render(item) for item in value]
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
        if isinstance(value, list):
            return [render(item) for item in value]
        if isinstance(value, dict):
            return {key: render(member) for key, member in value.items()}
        if isinstance(value, set):
            return {render(item) for item in value}
        if isinstance(value, ObjectStoragePath):
            return ObjectStoragePath(jinja.render_text(str(value), context, env), **value.storage_options)
        if id(value) not in visited and hasattr(value, "template_fields") and not isinstance(value, type):
            visited.add(id(value))
            render_members(value, field_names(value), context, env, extensions, visited)
        return value

    return render(value)


def _template_file(name: str, env: jinja2.Environment) -> jinja2.Template:
    from jinja2 import TemplateNotFound

    try:
        return env.get_template(name)
    except TemplateNotFound:
        folders = ", ".join(getattr(env.loader, "searchpath", ()))
        raise TemplateNotFound(
            name,
            f"'{name}' has the ending of a template file, but there is no such file in {folders}. "
            "If it is not a file's name, add a space at its end",
        ) from None


def render_fields(task: Any, context: Mapping[str, Any], env: jinja2.Environment) -> None:
    """Replaces each of the task's template fields with its rendered value."""
    render_members(task, field_names(task), context, env, task.template_ext, set())


def render_members(
    owner: Any,
    fields: Iterable[str],
    context: Mapping[str, Any],
    env: jinja2.Environment,
    template_ext: Sequence[str],
    seen: set[int],
) -> None:
    for field in fields:
        if not hasattr(owner, field):
            raise AttributeError(f"'{field}' is in {type(owner).__name__}.template_fields, but is not an attribute")
        value = getattr(owner, field)
        if value is None or (isinstance(value, str | list | tuple | dict | set) and not value):
            continue
        try:
            if callable(value) and not isinstance(value, ResolveMixin):
                rendered = value(context=context, jinja_env=env)
            else:
                rendered = render_value(value, context, env, template_ext, seen)
        except Exception:
            _log.error("The template field '%s' of %s cannot be rendered", field, type(owner).__name__)
            raise
        setattr(owner, field, rendered)


def field_names(owner: Any) -> Iterable[str]:
    """`template_fields = ("sql")`, without its comma, is a common slip that Airflow forgives."""
    fields: Iterable[str] = owner.template_fields
    return [fields] if isinstance(fields, str) else fields


def resolve_template_files(task: Any) -> None:
    """Replaces the name of a template file with its content. A file that isn't there yet is left for the attempt."""
    extensions = tuple(task.template_ext)

    def content(value: Any) -> Any:
        if not (isinstance(value, str) and value.endswith(extensions)):
            return value
        from jinja2 import TemplateNotFound

        env = task.get_template_env()
        if env.loader:
            with contextlib.suppress(TemplateNotFound, OSError, UnicodeError):
                return env.loader.get_source(env, value)[0]
        _log.info("The template file %s cannot be read yet, and is left for when the task runs", value)
        return value

    for field in field_names(task) if extensions else ():
        value = getattr(task, field, None)
        found = [content(item) for item in value] if isinstance(value, list) else content(value)
        if isinstance(value, str | list) and found is not value:
            setattr(task, field, found)


def template_sources(task: Any) -> Iterator[str]:
    """The strings in the task's template fields."""
    pending = [getattr(task, field, None) for field in field_names(task)]
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if type(value) is str:
            yield value
        elif isinstance(value, list | tuple | set | dict) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
