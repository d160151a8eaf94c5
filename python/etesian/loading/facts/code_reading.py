"""Reads from a function's source which XComs it pulls and which branches it can choose."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

from etesian.authoring.source_signs import source_of, tree_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAY_NOT_RUN = (
    *(ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.For, ast.While, ast.Match, ast.Assert, ast.Compare),
    *_DEFINITIONS,
    *_COMPREHENSIONS,
)
_PULL_PARAMETERS = ("task_ids", "dag_id", "key", "include_prior_dates")


def read(function: FunctionType, arguments: Mapping[str, Any]) -> Code | None:
    """None if its source cannot be told from that of another function. `arguments` are those given by keyword."""
    code = function.__code__
    found = _definitions(source_of(function.__globals__)).get((code.co_name, code.co_firstlineno), [])
    return Code(function, found[0], arguments) if len(found) == 1 else None


@functools.lru_cache(maxsize=8)
def _definitions(source: bytes) -> dict[tuple[str, int], list[Definition]]:
    found: dict[tuple[str, int], list[Definition]] = {}
    # Walking every expression is most of the cost, and only a lambda can be inside one.
    tree = tree_of(source)
    for node in ast.walk(tree) if b"lambda" in source else _statements(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first_line = min(each.lineno for each in (node, *node.decorator_list))
            found.setdefault((node.name, first_line), []).append(node)
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for inner in getattr(node, field, ()):
            yield inner
            yield from _statements(inner)


def _own_returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, (*_DEFINITIONS, ast.expr)):
            yield from _own_returns(child)


class Code:
    def __init__(self, function: FunctionType, definition: Definition, arguments: Mapping[str, Any]) -> None:
        self._function = function
        self._definition = definition
        self._arguments = arguments
        self._nodes: list[ast.AST] = [definition]
        self._parents: dict[ast.AST, ast.AST] = {}
        # Where each local name is set.
        self._bindings: dict[str, list[ast.AST]] = {}
        for node in self._nodes:
            if isinstance(node, ast.Name):
                if not isinstance(node.ctx, ast.Load):
                    self._bindings.setdefault(node.id, []).append(node)
                continue
            if isinstance(node, ast.arg):
                self._bindings.setdefault(node.arg, []).append(node)
            for child in ast.iter_child_nodes(node):
                self._parents[child] = node
                self._nodes.append(child)

    def pulls(self, dag_id: str) -> list[dict[str, Any]]:
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        return [
            pull
            for call in calls
            if getattr(call.func, "attr", "") == "xcom_pull"
            for pull in self._pulls(call, dag_id)
        ]

    def choices(self) -> dict[str, Any]:
        if isinstance(self._definition, ast.Lambda):
            results: list[ast.expr | None] = [self._definition.body]
        else:
            results = [each.value for each in _own_returns(self._definition)]
        values = [value for result in results for value in self._alternatives(result)]
        choices = [self._ids(value) for value in values]
        if values and None not in choices:
            return {"choices": choices}
        is_collection = any(
            isinstance(value, (*_COLLECTIONS, *_COMPREHENSIONS, ast.BinOp))
            and not (isinstance(value, ast.BinOp) and isinstance(value.left, (ast.Constant, ast.JoinedStr)))
            for value in values
        )
        appends = any(getattr(node, "attr", "") in ("append", "extend", "split") for node in self._nodes)
        return {"chooses_several": is_collection or appends or not values}

    def _alternatives(self, node: ast.expr | None) -> list[ast.expr | None]:
        if isinstance(node, ast.IfExp):
            return self._alternatives(node.body) + self._alternatives(node.orelse)
        if isinstance(node, ast.Name) and (values := self._assigned(node.id)):
            # A list may have been added to since.
            return [ast.ListComp(node, []) if isinstance(value, (ast.List, ast.Set)) else value for value in values]
        return [node]

    def _assigned(self, name: str) -> list[ast.expr]:
        """Every value of a local name, if nothing but `name = value` sets it."""
        statements = [self._parents[node] for node in self._bindings.get(name, ())]
        values = [each.value for each in statements if isinstance(each, (ast.Assign, ast.AnnAssign)) and each.value]
        return values if len(values) == len(statements) else []

    def _ids(self, node: ast.expr | None) -> list[str] | None:
        if node is None or (isinstance(node, ast.Constant) and node.value is None):
            return []
        texts = [self._text(each) for each in (node.elts if isinstance(node, _COLLECTIONS) else [node])]
        return None if None in texts else [text for text in texts if text]

    def _text(self, node: ast.expr | None, depth: int = 0) -> str | None:
        if isinstance(node, ast.Constant):
            return node.value if isinstance(node.value, str) else None
        if isinstance(node, ast.FormattedValue) and node.conversion == -1 and not node.format_spec:
            return self._text(node.value, depth)
        if isinstance(node, ast.JoinedStr):
            parts = [self._text(each, depth) for each in node.values]
            return None if None in parts else "".join(filter(None, parts))
        if not isinstance(node, ast.Name) or depth > 3:
            return None
        if len(values := self._assigned(node.id)) == 1:
            return self._text(values[0], depth + 1)
        value = self._outer_value(node.id)
        return value if type(value) is str and "{" not in value else None

    def _outer_value(self, name: str) -> Any:
        function = self._function
        if bindings := self._bindings.get(name):
            is_parameter = len(bindings) == 1 and self._parents[bindings[0]] is self._definition.args
            return self._arguments.get(name) if is_parameter else None
        if name in function.__code__.co_freevars and function.__closure__:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        return None if name in function.__code__.co_varnames else function.__globals__.get(name)

    def _pulls(self, call: ast.Call, dag_id: str) -> Iterator[dict[str, Any]]:
        # An operator's own method takes the context first.
        owner = getattr(getattr(call.func, "value", None), "id", None)
        given = dict(zip(_PULL_PARAMETERS, call.args[owner == "self" :], strict=False))
        given.update((each.arg or "**", each.value) for each in call.keywords)
        if "**" in given or ("dag_id" in given and self._text(given["dag_id"]) != dag_id):
            return
        if not self._is_own_ti(call):
            return
        tasks, key = given.get("task_ids"), self._text(given.get("key"))
        # Pulling from a list of tasks gives whatever they have pushed, so a missing XCom is no mistake.
        expects_gaps = "default" in given or isinstance(tasks, _COLLECTIONS)
        pull = {
            "key": key,
            "unsure": expects_gaps or self._may_not_run(call) or any(map(self._is_tested, self._uses(call))),
            "any_run": "include_prior_dates" in given or "run_id" in given,
        }
        for each in tasks.elts if isinstance(tasks, _COLLECTIONS) else [tasks]:
            if task_id := self._text(each):
                yield {"task_id": task_id, **pull}
        if (task_id := self._text(tasks)) and (key or "key" not in given):
            for use in self._uses(call):
                if field := self._field_read(use):
                    yield {
                        "task_id": task_id,
                        **pull,
                        "field": field,
                        "unsure": pull["unsure"] or self._may_not_run(use),
                    }

    def _is_own_ti(self, call: ast.Call) -> bool:
        """Another task instance may be of any DAG or run."""
        owner = getattr(call.func, "value", None)
        if isinstance(owner, ast.Name) and (values := self._assigned(owner.id)):
            texts = {
                getattr(node, "value", None)
                for value in values
                for node in ast.walk(value)
                if isinstance(node, ast.Constant)
            }
            return not texts.isdisjoint(("ti", "task_instance"))
        if isinstance(owner, ast.Name):
            return all(isinstance(each, ast.arg) for each in self._bindings.get(owner.id, [owner]))
        return isinstance(owner, ast.Subscript) and self._text(owner.slice) in ("ti", "task_instance")

    def _uses(self, call: ast.Call) -> list[ast.AST]:
        """The call itself, and each reading of the name that it alone is assigned to."""
        statement = self._parents[call]
        target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
        if not isinstance(target, ast.Name) or self._assigned(target.id) != [call]:
            return [call]
        names = (node for node in self._nodes if isinstance(node, ast.Name) and node is not target)
        return [call, *(node for node in names if node.id == target.id)]

    def _is_tested(self, use: ast.AST) -> bool:
        return isinstance(self._parents[use], (ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp, ast.Compare))

    def _field_read(self, use: ast.AST) -> str | None:
        access = self._parents[use]
        if isinstance(access, ast.Subscript) and access.value is use:
            is_set = any(
                isinstance(node, ast.Subscript)
                and isinstance(node.ctx, ast.Store)
                and getattr(node.value, "id", 0) == getattr(use, "id", 1)
                for node in self._nodes
            )
            return None if is_set else self._text(access.slice)
        is_called = getattr(self._parents[access], "func", None) is access if access in self._parents else False
        if isinstance(access, ast.Attribute) and isinstance(access.ctx, ast.Load) and not is_called:
            return access.attr
        return None

    def _may_not_run(self, node: ast.AST) -> bool:
        line = getattr(node, "lineno", 0)
        while (node := self._parents[node]) is not self._definition:
            if isinstance(node, _MAY_NOT_RUN):
                return True
        return any((each.end_lineno or 0) < line for each in _own_returns(self._definition))
