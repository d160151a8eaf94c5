"""Finds, in a function's source, the writes that a session would refuse."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from etesian.authoring.source_signs import source_of
from etesian.runtime import tables
from etesian.runtime.changes import MARKS
from etesian.runtime.model import Model
from etesian.runtime.tables import DAG_RUN, TABLES, TASK_INSTANCE, XCOM, Table

# For a class that is imported inside the function.
_CLASSES = {"DagRun": DAG_RUN, "TaskInstance": TASK_INSTANCE, "DagModel": tables.DAG, "DagTag": tables.DAG_TAG}
_CLASSES |= dict.fromkeys(("XCom", "BaseXCom", "XComModel"), XCOM)
# The keys of the context, and the attributes and methods that give runs or task instances.
_GIVERS = dict.fromkeys(
    ("ti", "task_instance", "task_instances", "get_task_instance", "get_task_instances"), TASK_INSTANCE
)
_GIVERS |= dict.fromkeys(("dag_run", "get_dagrun", "get_last_dagrun"), DAG_RUN)
# What these give is about the table of their first argument, if that is about one.
_PASS_ARGUMENT = {
    *[
        "query",
        "select",
        "get",
        "scalar",
        "scalars",
        "execute",
        "merge",
        "list",
        "sorted",
        "next",
        "update",
        "delete",
        "insert",
    ]
}
_PASS_RECEIVER = {
    *[
        "filter",
        "filter_by",
        "where",
        "join",
        "outerjoin",
        "options",
        "order_by",
        "limit",
        "offset",
        "with_for_update",
        "execution_options",
    ],
    *[
        "all",
        "first",
        "one",
        "one_or_none",
        "scalar",
        "scalars",
        "scalar_one",
        "scalar_one_or_none",
        "unique",
        "get",
        "find",
        "get_dagmodel",
    ],
}
_SQL_WRITE = re.compile(
    r"""\s*(insert\s+into|delete\s+from|update|truncate(?:\s+table)?|drop\s+table|alter\s+table)\s+"?(\w+)(.*)""",
    re.IGNORECASE | re.DOTALL,
)
_OPENERS = {"Session", "NonScopedSession", "create_session", "provide_session"}


def refused_in(function: FunctionType) -> list[tuple[str, str]]:
    tree = _functions(source_of(function.__globals__)).get(function.__code__.co_firstlineno)
    writes = list(dict.fromkeys(_Reading(function, tree).refused())) if tree else []
    if "deleting runs" in writes:
        writes = [write for write in writes if write not in ("deleting from xcom", "deleting from task_instance")]
    return [
        (f"{function.__name__} makes a write that is not supported: {write}", tables.WHAT_CAN_BE_WRITTEN)
        for write in writes
        if write != "deleting runs"
    ]


@functools.lru_cache(maxsize=8)
def _functions(source: bytes) -> dict[int, ast.AST]:
    """By the line that a code object gives as its first, which is that of the first decorator."""
    found: dict[int, ast.AST] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            found.setdefault(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))), node)
    return found


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _Reading:
    """Each variable is taken to be about the table of what was last assigned to it, be that a query or a row."""

    def __init__(self, function: FunctionType, tree: ast.AST) -> None:
        self._globals = function.__globals__
        nodes = (node for node in ast.walk(tree) if hasattr(node, "lineno") or isinstance(node, ast.comprehension))
        self._nodes = sorted(nodes, key=lambda node: getattr(node, "lineno", 0))
        self._values: dict[str, ast.AST] = {}
        self._imported: dict[str, Table | None] = {}
        for node in self._nodes:
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("airflow"):
                self._imported |= {each.asname or each.name: _CLASSES.get(each.name) for each in node.names}
        self._variables: dict[str, Table | None] = {}
        # SQL text is judged only here, since a session on the team's own database looks the same.
        self._has_our_session = any(
            _last_name(node) in _OPENERS and (_last_name(node) in self._imported or self._is_ours(node))
            for node in self._nodes
        )
        self._commits = self._has_our_session or any(_last_name(node) in ("commit", "merge") for node in self._nodes)

    def refused(self) -> Iterator[str]:
        for node in self._nodes:
            if isinstance(node, ast.Call):
                yield from self._of_call(node)
            elif isinstance(node, ast.For | ast.comprehension) and isinstance(node.target, ast.Name):
                self._variables[node.target.id] = self._table_of(node.iter)
            elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    yield from self._of_assignment(target, node.value)

    def _of_assignment(self, target: ast.AST, value: ast.AST) -> Iterator[str]:
        if isinstance(target, ast.Name):
            self._variables[target.id] = self._table_of(value)
            self._values[target.id] = value
        elif isinstance(target, ast.Attribute) and self._commits:
            table = self._table_of(target.value)
            if table and target.attr in table.types:
                yield from _of_column(table, target.attr, value)

    def _of_call(self, call: ast.Call) -> Iterator[str]:
        name, first = _last_name(call.func), next(iter(call.args), None)
        receiver = self._table_of(call.func.value) if isinstance(call.func, ast.Attribute) else None
        if name == "delete" and not call.keywords[1:] and (table := receiver or self._table_of(first)):
            yield from _of_verb(table, "delete")
        elif name == "insert" and (table := self._table_of(first)):
            yield from _of_verb(table, "insert")
        elif name in ("add", "merge") and first is not None:
            made = self._values.get(_last_name(first), first)
            # A TaskInstance is also made to stand for one that is stored.
            if isinstance(made, ast.Call) and (table := self._model(made.func)) and table is not TASK_INSTANCE:
                yield from _of_verb(table, "insert")
        elif name in ("update", "values") and receiver:
            pairs = zip(first.keys, first.values, strict=True) if isinstance(first, ast.Dict) else []
            columns = {getattr(key, "attr", None) or getattr(key, "value", ""): value for key, value in pairs}
            for column, value in (columns | {each.arg: each.value for each in call.keywords}).items():
                if column in receiver.types:
                    yield from _of_column(receiver, column, value)
        elif name == "set_state" and receiver is TASK_INSTANCE:
            for state in call.args[:1] or [each.value for each in call.keywords if each.arg == "state"]:
                yield from _of_column(receiver, "state", state)
        elif name == "execute" and self._has_our_session and "session" in ast.unparse(call.func).lower():
            yield from _of_sql(self._text_of(first))

    def _text_of(self, node: ast.AST | None, depth: int = 3) -> str:
        if isinstance(node, ast.Call) and _last_name(node.func) == "text" and node.args:
            return self._text_of(node.args[0], depth)
        if isinstance(node, ast.Name) and node.id in self._values and depth:
            return self._text_of(self._values[node.id], depth - 1)
        if isinstance(node, ast.JoinedStr):
            return "".join(str(part.value) if isinstance(part, ast.Constant) else "?" for part in node.values)
        text = node.value if isinstance(node, ast.Constant) else self._global(node)
        return text if isinstance(text, str) else ""

    def _global(self, node: ast.AST | None) -> Any:
        if isinstance(node, ast.Attribute) and type(owner := self._global(node.value)) is ModuleType:
            return vars(owner).get(node.attr)
        return self._globals.get(node.id) if isinstance(node, ast.Name) else None

    def _is_ours(self, node: ast.AST) -> bool:
        value = self._global(node)
        return (value if type(value) is FunctionType else type(value)).__module__ == "etesian.shims.sessions"

    def _model(self, node: ast.AST) -> Table | None:
        if isinstance(value := self._global(node), Model):
            table: Table = value._table
            return table
        return self._imported.get(node.id) if isinstance(node, ast.Name) else None

    def _table_of(self, node: ast.AST | None) -> Table | None:
        if isinstance(node, ast.Name):
            return self._variables.get(node.id, _GIVERS.get(node.id)) or self._model(node)
        if isinstance(node, ast.Attribute):
            return self._model(node) or _GIVERS.get(node.attr)
        if isinstance(node, ast.Subscript):
            return _GIVERS.get(getattr(node.slice, "value", "")) or self._table_of(node.value)
        if not isinstance(node, ast.Call):
            return None
        name, first = _last_name(node.func), next(iter(node.args), None)
        if name in _PASS_ARGUMENT and (table := self._table_of(first) or _GIVERS.get(getattr(first, "value", ""))):
            return table
        if name in _PASS_RECEIVER and isinstance(node.func, ast.Attribute):
            return self._table_of(node.func.value)
        return self._model(node.func) or _GIVERS.get(name)


def _of_verb(table: Table, verb: str) -> Iterator[str]:
    if table is DAG_RUN and verb == "delete":
        yield "deleting runs"
    elif not table.allows(verb):
        yield f"deleting from {table.name}" if verb == "delete" else f"adding a row to {table.name}"


def _of_column(table: Table, column: str, value: ast.AST | None) -> Iterator[str]:
    if not table.allows(column) and not (column in tables.SET_WITH_STATE and table.allows("state")):
        yield f"changing {table.name}.{column}"
    elif table is TASK_INSTANCE and column == "state":
        is_member = isinstance(value, ast.Attribute) and _last_name(value.value) in ("State", "TaskInstanceState")
        state = _last_name(value).lower() if value and is_member else getattr(value, "value", None)
        if isinstance(state, str) and state not in (*MARKS, "none"):
            yield f"setting a task instance's state to '{state}'"


def _of_sql(sql: str) -> Iterator[str]:
    if not (found := _SQL_WRITE.match(sql)):
        return
    verb, name = found[1].split()[0].lower(), found[2].lower()
    if name not in TABLES or verb not in ("insert", "delete", "update"):
        yield f"{verb.upper()} on {name}"
    elif verb != "update":
        yield from _of_verb(TABLES[name], verb)
    else:
        for column in re.findall(r"(?:set|,)\s+\"?(\w+)\"?\s*=", found[3].lower().partition("where")[0]):
            yield from _of_column(TABLES[name], column, None)
