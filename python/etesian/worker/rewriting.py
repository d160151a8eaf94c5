"""Compiles a module so that it shows a watcher everything that it takes from other modules.

    os.umask(0)        becomes   USE(READ(os, "umask").umask)(0)
    dag.doc_md = text  becomes   WRITE(dag, "doc_md").doc_md = text
    from a import b    is followed by   IMPORTED("a", ("b",))

Each hook returns its first argument and is over before the real work starts, so results, stack frames and line numbers
are as without it. Unlike a trace function, this costs nothing inside etesian and libraries, where imports spend their
time.
"""

from __future__ import annotations

import ast
import builtins
import gc
from types import CodeType
from typing import Any

from etesian.worker.allow_list import PLAIN_BUILTINS

USE, READ, WRITE, IMPORTED = "__etesian_use__", "__etesian_read__", "__etesian_write__", "__etesian_imported__"

_LOAD = ast.Load()
_OTHER_BUILTINS = {name for name, value in vars(builtins).items() if not isinstance(value, type)} - PLAIN_BUILTINS
# Patterns can hold no call, and the rest hold nothing of interest.
_LEAVES = {ast.Constant, str, int}.union(
    *(
        kind.__subclasses__()
        for kind in (ast.pattern, ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)
    )
)


def compile_watched(source: bytes, file: str) -> CodeType:
    # A tree has no cycles, and looking for them among its many nodes would double the time.
    collects = gc.isenabled()
    gc.disable()
    try:
        tree: Any = compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        _Rewriter().rewrite(tree)
        code: CodeType = compile(tree, file, "exec", dont_inherit=True)
        del tree
        return code
    finally:
        if collects:
            gc.enable()


class _Rewriter:
    """Changes the tree in place. ast.NodeTransformer takes several times as long."""

    def __init__(self) -> None:
        self._pending: list[ast.AST] = []
        self._imported: set[str] = set()
        # Each name that is read, with the list or the node's members that hold it, and its place there.
        self._names: list[tuple[ast.Name, Any, Any]] = []
        self._annotations_are_text = False

    def rewrite(self, tree: ast.Module) -> None:
        self._pending.append(tree)
        while self._pending:
            node = self._pending.pop()
            members = vars(node)
            for field in node._fields:
                child = members.get(field)
                if type(child) is list:
                    for position, item in enumerate(child):
                        self._visit(item, child, position)
                elif child is not None and not (field in ("annotation", "returns") and self._is_inert(child)):
                    self._visit(child, members, field)
        for name, holder, place in self._names:
            if name.id in self._imported or name.id in _OTHER_BUILTINS or "*" in self._imported:
                holder[place] = _hook(USE, name, name)

    def _visit(self, node: Any, holder: Any, place: Any) -> None:
        kind = type(node)
        if kind in _LEAVES:
            return
        if kind is ast.Name:
            if type(node.ctx) is ast.Load:
                self._names.append((node, holder, place))
        elif kind is ast.Attribute:
            holder[place] = self._attribute(node)
        elif kind is ast.Call:
            self._call(node)
        elif kind is ast.Import:
            self._imported.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
        elif kind is ast.ImportFrom:
            self._imported.update(alias.asname or alias.name for alias in node.names)
            names = tuple(alias.name for alias in node.names)
            if node.module == "__future__":
                self._annotations_are_text |= "annotations" in names
            elif not node.level:
                report = _hook(IMPORTED, node, _constant(node.module, node), _constant(names, node))
                holder[place] = ast.If(_constant(True, node), [node, ast.Expr(report, **_at(node))], [], **_at(node))
        elif isinstance(node, ast.AST):
            self._pending.append(node)

    def _attribute(self, last: ast.Attribute) -> ast.expr:
        link: Any = last
        while type(link) is ast.Attribute:
            owner = link.value
            hook = _hook(READ if type(link.ctx) is ast.Load else WRITE, owner, owner, _constant(link.attr, owner))
            link.value, link = hook, owner
        # READ and WRITE look at the owner as USE would.
        if type(link) is not ast.Name:
            self._visit(link, hook.args, 0)
        return _hook(USE, last, last) if type(last.ctx) is ast.Load else last

    def _call(self, call: ast.Call) -> None:
        function = call.func
        if type(function) is ast.Attribute:
            call.func = self._attribute(function)
            # Python puts a method's call on the line of its name.
            if function.end_lineno and function.end_lineno != call.lineno:
                call.lineno, call.col_offset = function.end_lineno, 0
        else:
            call.func = _hook(USE, function, function)
            if type(function) is not ast.Name:
                self._visit(function, call.func.args, 0)
        for position, argument in enumerate(call.args):
            self._visit(argument, call.args, position)
        for keyword in call.keywords:
            self._visit(keyword.value, vars(keyword), "value")

    def _is_inert(self, annotation: ast.AST) -> bool:
        """`frame: pandas.DataFrame` only names a class."""
        return self._annotations_are_text or not any(type(node) is ast.Call for node in ast.walk(annotation))


def _at(node: Any) -> dict[str, Any]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def _constant(value: Any, near: ast.AST) -> ast.Constant:
    return ast.Constant(value, **_at(near))


def _hook(name: str, near: ast.AST, *arguments: ast.expr) -> ast.Call:
    at = _at(near)
    return ast.Call(ast.Name(name, _LOAD, **at), list(arguments), [], **at)
