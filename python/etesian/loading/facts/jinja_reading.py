"""Reads a template with Jinja's own parser, and the files that it includes."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2 import nodes

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG

Use = dict[str, Any]

_IMPLICIT_NAMES = {"loop", "caller", "varargs", "kwargs", "super"}
# Of these nodes only the children named are evaluated whatever the values are.
_ALWAYS_EVALUATED: dict[type, tuple[str, ...]] = {
    nodes.If: ("test",),
    nodes.CondExpr: ("test",),
    nodes.And: ("left",),
    nodes.Or: ("left",),
    nodes.For: ("iter",),
    # An undefined value that is only stored is no error.
    **dict.fromkeys((nodes.Macro, nodes.CallBlock, nodes.Block, nodes.Assign), ()),
    nodes.With: ("body",),
}


@functools.lru_cache(maxsize=4)
def _environment(dag: DAG) -> jinja2.Environment:
    return dag.get_template_env()


@functools.lru_cache(maxsize=256)
def read(dag: DAG, value: str, is_file: bool) -> list[Use]:
    """One entry for the text, and one for each file, but none that has nothing to tell."""
    uses: list[Use] = []
    reader = _Reader(_environment(dag), dag.dag_id, uses, frozenset())
    if is_file:
        reader.follow(value, "file", unsure=False)
        reader.finish(None)
    else:
        reader.read(value, None, unsure=False)
    return uses


def _text(node: nodes.Node | None) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


class _Reader:
    def __init__(self, env: jinja2.Environment, dag_id: str, uses: list[Use], outer_names: frozenset[str]) -> None:
        self._env = env
        self._dag_id = dag_id
        self._uses = uses
        # Names that the template defines or tests for, anywhere in it.
        self._own_names = set(outer_names)
        self._files: tuple[str, ...] = ()
        self._has_lines = False
        self._found: Use = {"names": [], "unsure_names": [], "pulls": [], "faults": []}

    def read(self, source: str, file: str | None, unsure: bool) -> None:
        self._has_lines = "\n" in source.rstrip()
        try:
            tree = self._env.parse(source)
        except jinja2.TemplateSyntaxError as error:
            # The rest of the sentence is advice on Jinja's grammar.
            self._fault("syntax", str(error.message).partition(". ")[0].rstrip("."), error.lineno, unsure)
        else:
            self._note_own_names(tree)
            self._visit(tree, unsure or tree.find(nodes.Extends) is not None)
        self.finish(file)

    def finish(self, file: str | None) -> None:
        if found := {name: value for name, value in self._found.items() if value}:
            self._uses.append({"file": file, **found} if file else found)

    def follow(self, name: str, kind: str, unsure: bool, optional: bool = False) -> None:
        if name in self._files or self._env.loader is None:
            return
        try:
            source = self._env.loader.get_source(self._env, name)[0]
        except jinja2.TemplateNotFound:
            folders = list(getattr(self._env.loader, "searchpath", ()))
            # A folder that isn't here may be where the DAG runs.
            is_elsewhere = not folders or not all(map(os.path.isdir, folders))
            # What comes before a command's last word may be a secret.
            words = name.split()
            if not optional:
                self._fault(kind, f"... {words[-1]}" if len(words) > 1 else name, 0, unsure or is_elsewhere, folders)
            return
        inner = _Reader(self._env, self._dag_id, self._uses, frozenset(self._own_names))
        inner._files = (*self._files, name)
        inner.read(source, name, unsure)

    def _fault(self, kind: str, what: str, line: int, unsure: bool, known: list[str] | None = None) -> None:
        fault = {"kind": kind, "what": what, "line": line * self._has_lines, "unsure": unsure, "known": known or []}
        self._found["faults"].append(fault)

    def _note_own_names(self, tree: nodes.Template) -> None:
        names = self._own_names
        names.update(_IMPLICIT_NAMES, self._env.globals)
        for node in tree.find_all((nodes.Name, nodes.Macro, nodes.Import, nodes.FromImport, nodes.Filter, nodes.Test)):
            if isinstance(node, nodes.Macro) or (isinstance(node, nodes.Name) and node.ctx != "load"):
                names.add(node.name)
            elif isinstance(node, nodes.Import):
                names.add(node.target)
            elif isinstance(node, nodes.FromImport):
                names.update(each if isinstance(each, str) else each[1] for each in node.names)
            elif isinstance(node, (nodes.Filter, nodes.Test)) and node.name in ("default", "d", "defined", "undefined"):
                names.add(getattr(node.node, "name", ""))

    def _visit(self, node: nodes.Node, unsure: bool, field: str | None = None) -> None:
        """`field` is the member that is read of this node's value."""
        if isinstance(node, nodes.Name):
            names = self._found["unsure_names" if unsure else "names"]
            if node.name not in self._own_names and node.name not in names:
                names.append(node.name)
        elif isinstance(node, (nodes.Filter, nodes.Test)):
            kind, known = ("filter", self._env.filters) if isinstance(node, nodes.Filter) else ("test", self._env.tests)
            if node.name not in known:
                self._fault(kind, node.name, node.lineno, unsure, sorted(known))
        elif isinstance(node, (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
            if name := _text(node.template):
                is_include = isinstance(node, nodes.Include)
                self.follow(name, "include", unsure or not is_include, getattr(node, "ignore_missing", False))
        elif isinstance(node, nodes.Call) and getattr(node.node, "attr", None) == "xcom_pull":
            self._note_pull(node, unsure, field)

        always = _ALWAYS_EVALUATED.get(type(node))
        has_fallback = isinstance(node, nodes.Filter) and node.name in ("default", "d")
        for name, value in node.iter_fields():
            passed_over = (always is not None and name not in always) or has_fallback
            for child in value if isinstance(value, list) else [value]:
                if isinstance(node, nodes.Call) and name == "node" and isinstance(child, nodes.Getattr):
                    # A method's name is no key.
                    self._visit(child.node, unsure)
                elif isinstance(child, nodes.Node):
                    # `pull or other`, and `if pull`, expect that there may be none.
                    is_tested = always is not None and isinstance(child, nodes.Call)
                    self._visit(
                        child, unsure or passed_over or is_tested, _field_read(node) if name == "node" else None
                    )

    def _note_pull(self, call: nodes.Call, unsure: bool, field: str | None) -> None:
        owner = getattr(getattr(call.node, "node", None), "name", None)
        if owner not in ("ti", "task_instance") or call.dyn_args or call.dyn_kwargs:
            return
        given = dict(zip(("task_ids", "dag_id", "key", "include_prior_dates"), call.args, strict=False))
        given.update((each.key, each.value) for each in call.kwargs)
        if "dag_id" in given and _text(given["dag_id"]) != self._dag_id:
            return
        tasks = given.get("task_ids")
        is_one_value = _text(tasks) and ("key" not in given or _text(given["key"]))
        pull = {
            "key": _text(given.get("key")),
            "field": field if is_one_value else None,
            "unsure": unsure or "default" in given or not _text(tasks),
            "any_run": "include_prior_dates" in given or "run_id" in given,
        }
        listed = tasks.items if isinstance(tasks, (nodes.List, nodes.Tuple)) else [tasks]
        self._found["pulls"] += [{"task_id": task_id, **pull} for each in listed if (task_id := _text(each))]


def _field_read(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.Getattr):
        return node.attr
    return _text(node.arg) if isinstance(node, nodes.Getitem) else None
