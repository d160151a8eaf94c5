"""Airflow's two Jinja environments. This is the only module that imports Jinja, which is slow to import."""

from __future__ import annotations

import os
import zipimport
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jinja2
import jinja2.ext
import jinja2.nativetypes
import jinja2.sandbox


def _date_filter(write: Callable[[Any], str]) -> Callable[[Any], str | None]:
    return lambda value: None if value is None else write(value)


FILTERS = {
    "ds": _date_filter(lambda date: date.strftime("%Y-%m-%d")),
    "ds_nodash": _date_filter(lambda date: date.strftime("%Y%m%d")),
    "ts": _date_filter(lambda date: date.isoformat()),
    "ts_nodash": _date_filter(lambda date: date.strftime("%Y%m%dT%H%M%S")),
    "ts_nodash_with_tz": _date_filter(lambda date: date.isoformat().replace("-", "").replace(":", "")),
}

_DEFAULT_OPTIONS: dict[str, Any] = {
    "undefined": jinja2.StrictUndefined,
    "extensions": ["jinja2.ext.do"],
    "cache_size": 0,
}


class _Environment(jinja2.Environment):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters.update(FILTERS)
        self.compiled: dict[str, jinja2.Template] = {}


class SandboxedEnvironment(_Environment, jinja2.sandbox.SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Unlike Jinja's own sandbox, this allows names with one leading underscore."""
        return not jinja2.sandbox.is_internal_attribute(obj, attr)


class NativeEnvironment(_Environment, jinja2.nativetypes.NativeEnvironment):
    """Gives Python values rather than text."""


class _Loader(jinja2.FileSystemLoader):
    """Also looks in a folder that is inside a zip archive, as that of a zipped DAG is."""

    def get_source(self, environment: jinja2.Environment, template: str) -> Any:
        for folder in self.searchpath:
            try:
                if os.path.isdir(folder):
                    return jinja2.FileSystemLoader(folder).get_source(environment, template)
                path = os.path.join(folder, *jinja2.loaders.split_template_path(template))
                return zipimport.zipimporter(folder).get_data(path).decode(), path, lambda: True
            except (jinja2.TemplateNotFound, zipimport.ZipImportError, OSError):
                continue
        raise jinja2.TemplateNotFound(template)


def new_environment(dag: Any, native: bool | None) -> jinja2.Environment:
    if dag is None and native is None:
        return SandboxedEnvironment(cache_size=0)
    if dag is None:
        return (NativeEnvironment if native else SandboxedEnvironment)(**_DEFAULT_OPTIONS)
    options = {
        **_DEFAULT_OPTIONS,
        "loader": _Loader([dag.folder, *(dag.template_searchpath or ())]),
        "undefined": dag.template_undefined or jinja2.StrictUndefined,
        **(dag.jinja_environment_kwargs or {}),
    }
    native = dag.render_template_as_native_obj if native is None else native
    env = NativeEnvironment(**options) if native else SandboxedEnvironment(**options)
    env.globals.update(dag.user_defined_macros or {})
    env.filters.update(dag.user_defined_filters or {})
    return env


def is_plain_text(source: str, env: jinja2.Environment) -> bool:
    """Whether rendering would give the same text back."""
    return (
        type(env) is SandboxedEnvironment
        and not any(mark in source for mark in (env.variable_start_string, env.block_start_string, "\r"))
        and env.comment_start_string not in source
        and not source.endswith("\n")
        and (env.line_statement_prefix, env.line_comment_prefix, env.newline_sequence) == (None, None, "\n")
        and env.finalize is None
        and len(env.extensions) <= 1
        and all(type(extension) is jinja2.ext.ExprStmtExtension for extension in env.extensions.values())
    )


def compile_ahead(source: str, env: jinja2.Environment) -> bool:
    """Keeps the compiled template with its environment. False if there was nothing to do."""
    if not isinstance(env, _Environment) or source in env.compiled or is_plain_text(source, env):
        return False
    try:
        env.compiled[source] = env.from_string(source)
    except jinja2.TemplateError:
        # The task that uses it will say so.
        return False
    return True


def render_text(source: str, context: Mapping[str, Any], env: jinja2.Environment) -> Any:
    if is_plain_text(source, env):
        return source
    return render_template(getattr(env, "compiled", {}).get(source) or env.from_string(source), context)


def render_template(template: jinja2.Template, context: Mapping[str, Any]) -> Any:
    """Unlike `Template.render`, this reads only those members of the context that the template names."""
    env = template.environment
    names: Any = _Names(context, template.globals)
    try:
        return env.concat(template.root_render_func(template.new_context(names, shared=True)))  # type: ignore[call-arg,unused-ignore]
    except Exception:
        env.handle_exception()


class _Names(Mapping[str, Any]):
    """What a template can name: the context, and behind it the environment's globals."""

    def __init__(self, context: Mapping[str, Any], others: Mapping[str, Any]) -> None:
        self._context = context
        self._hidden = getattr(context, "hidden_from_templates", ())
        self._others = others

    def _in_context(self, name: object) -> bool:
        return name in self._context and name not in self._hidden

    def __contains__(self, name: object) -> bool:
        return self._in_context(name) or name in self._others

    def __getitem__(self, name: str) -> Any:
        return self._context[name] if self._in_context(name) else self._others[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in dict.fromkeys([*self._context, *self._others]) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def copy(self) -> dict[str, Any]:
        return dict(self)
