"""Executes a user's module and collects its DAGs. A load watches the code that enters here."""

from __future__ import annotations

import contextlib
import importlib.machinery
import os
import posix
import sys
import zlib
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from etesian.authoring.dag import DAG
from etesian.authoring.errors import Place
from etesian.authoring.scope import DagContext, TaskGroupContext
from etesian.authoring.setup_teardown import SetupTeardownContext

if TYPE_CHECKING:
    from etesian.worker.code_watcher import CodeWatcher

watcher: CodeWatcher | None = None


def compile_module(source: bytes, file: str, name: str) -> CodeType:
    """Always from source: a cached .pyc can miss an edit that is made within a second."""
    return watcher.compile(source, file, name) if watcher else compile(source, file, "exec", dont_inherit=True)


def named_in_data(value: Any) -> Any:
    """For a function or class that a YAML file names, and that is then called as if by the user's code."""
    return watcher.use(value) if watcher else value


def module_name(file: str) -> str:
    """Unique, so that a file named like a library or like another folder's file hides neither."""
    stem = os.path.splitext(os.path.basename(file))[0].replace(".", "_")
    return f"unusual_prefix_{zlib.crc32(os.fsencode(file)):08x}_{stem}"


def execute_module(file: str, loader: Any) -> tuple[ModuleType, list[DAG]]:
    """Returns the module and its DAGs: those of its with-blocks, and those that its globals hold."""
    name = module_name(file)
    module = ModuleType(name)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=file)
    vars(module).update(__file__=file, __loader__=loader, __package__="", __spec__=spec)
    code = compile_module(loader.get_data(file), file, name)
    sys.modules[name] = module
    with _fresh_scope(file) as registered, _exits_raise():
        exec(code, vars(module))
    # isinstance() would wake lazy proxies among the globals.
    named = [value for value in vars(module).values() if issubclass(type(value), DAG)]
    children = [child for dag in (*registered, *named) for child in dag.subdags]
    dags = list({id(dag): dag for dag in (*registered, *named, *children)}.values())
    for dag in dags:
        dag.fileloc = file
        if dag._defined_at.file != file:
            dag._defined_at = Place(file, 1)
    return module, dags


@contextlib.contextmanager
def _fresh_scope(file: str) -> Iterator[list[DAG]]:
    """Keeps a file's with-blocks, even those it fails to leave, apart from those of any other file."""
    scopes: tuple[object, ...] = (DagContext, TaskGroupContext, SetupTeardownContext)
    saved = [dict(vars(scope)) for scope in scopes]
    for scope in scopes:
        vars(scope).update(vars(type(scope)()))
    DagContext.importing = file
    try:
        yield DagContext.registered
    finally:
        for scope, state in zip(scopes, saved, strict=True):
            vars(scope).update(state)


@contextlib.contextmanager
def _exits_raise() -> Iterator[None]:
    """Turns `os._exit`, which would leave no line to report, into SystemExit. A forked child still exits."""
    # Not os.getpid, a call of which marks the import as one whose result can vary.
    real_exit, importers = os._exit, {posix.getpid()}

    def exit_import(status: int) -> NoReturn:
        if posix.getpid() in importers:
            raise SystemExit(status)
        real_exit(status)

    os._exit = exit_import
    try:
        yield
    finally:
        importers.clear()
        os._exit = real_exit
