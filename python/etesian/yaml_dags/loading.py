"""Loads a YAML file, by itself or through the loader script that names it.

A YAML file that the engine finds always owns its DAGs, so none is doubled. If the folder has loader scripts, the
file's load runs them, since their defaults and whatever else they do must apply. A script's own load keeps only the
DAGs that no such file gives.
"""

from __future__ import annotations

import contextlib
import os
import posix
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING, Any

from etesian.authoring import source_signs
from etesian.authoring.errors import Diagnostic, Place, calling_place, calling_place_in, diagnostic
from etesian.authoring.scope import DagContext
from etesian.authoring.user_code import execute_module, module_name
from etesian.client import engine
from etesian.dialect import Sign
from etesian.yaml_dags.arguments import place_of
from etesian.yaml_dags.dags import Built, build_dag
from etesian.yaml_dags.values import encode

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.loading.importing import ImportedFile

SUFFIXES = (".yml", ".yaml")
# With one of these, a script may change what any YAML file means.
_FAR_REACHING = (b"defaults_config", b"default_args_config", b"environ")


@dataclass
class Source:
    """The DAGs of one YAML file, or of one dict."""

    file: str
    loads_itself: bool = False
    built: list[Built] = field(default_factory=list)
    failures: list[tuple[Place, Exception]] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)


@dataclass
class _Script:
    """The one that is running."""

    sources: list[Source] = field(default_factory=list)
    wanted: str | None = None
    """If set, no other file need be built."""
    named: list[str | dict[str, Any]] = field(default_factory=list)
    """Each file or dict that it has asked for."""

    def sources_of(self, file: str) -> list[Source]:
        return [source for source in self.sources if source.file and _is_same(source.file, file)]


_script = _Script()


def wanted_file() -> str | None:
    return _script.wanted


def load_for_script(file: str | None, document: Any, defaults_root: str | None, defaults: Any) -> Source | None:
    """Gives nothing for what isn't wanted."""
    _script.named.append(file or document)
    if _script.wanted and not (file and _is_same(file, _script.wanted)):
        return None
    caller = (DagContext.importing and calling_place_in(DagContext.importing)) or calling_place()
    objects: list[Any] = []
    answer = engine.request(
        "yaml.read",
        file=file or "",
        document=encode(document, objects),
        defaults=encode(defaults or None, objects),
        defaults_root=defaults_root,
        environment=_variables(),
        script=caller.file,
        line=caller.line,
    )
    _script.sources.append(_build(file or "", answer, objects))
    return _script.sources[-1]


def _variables() -> dict[str, str]:
    """With those that a script or a plugin has set. Reading os.environ would count as a use of every one."""
    return {name.decode(errors="replace"): text.decode(errors="replace") for name, text in posix.environ.items()}


def admit_from_script(imported: ImportedFile, module: ModuleType, dags: list[DAG], policies: list[Any]) -> list[DAG]:
    """Takes the DAGs that a module has just made from YAML, and returns its others."""
    sources, _script.sources = _script.sources, []
    for source in (each for each in sources if not each.loads_itself):
        _admit(imported, source, policies, module, dags)
    ours = {id(built.dag) for source in sources for built in source.built}
    return [dag for dag in dags if id(dag) not in ours]


def load_file(imported: ImportedFile, file: str, policies: list[Any], sets_variables: bool) -> None:
    """`sets_variables` says that a plugin or a policy's module has changed what `$NAME` stands for."""
    answer = engine.request("yaml.read", file=file, **({"environment": _variables()} if sets_variables else {}))
    named: list[str | dict[str, Any]] = []
    for script in answer["scripts"]:
        ran = _Script(wanted=file)
        try:
            module, dags = _run(script, ran)
        except (Exception, SystemExit):
            with open(script, "rb") as opened:
                text = opened.read()
            # Otherwise the fault is the script's alone, and its own load reports it.
            if ran.sources_of(file) or any(
                word in text for word in (*_FAR_REACHING, os.fsencode(os.path.basename(file)))
            ):
                raise
            continue
        named += ran.named
        if sources := ran.sources_of(file):
            # If the file is loaded twice, the second DAGs have replaced the first in the script's globals.
            _admit(imported, sources[-1], policies, module, dags)
            return
    # A script may choose between files that have the same DAGs, such as dev.yml and prod.yml.
    taken = {dag_id for each in named for dag_id in _ids_in(each)}
    for part in [part for part in answer["dags"] if part["name"] in taken]:
        answer["dags"].remove(part)
        cause = f"DAG {part['name']!r} is left out, since a loader script takes it from elsewhere"
        answer["warnings"].append(diagnostic(place_of(part), cause, "name this file in .airflowignore"))
    _admit(imported, _build(file, answer, []), policies, None, [])


def _ids_in(named: str | dict[str, Any]) -> list[str]:
    return engine.request("yaml.read", file=named)["ids"] if isinstance(named, str) else list(named)


def _run(script: str, ran: _Script) -> tuple[ModuleType, list[DAG]]:
    def run() -> tuple[ModuleType, list[DAG]]:
        with _running(ran):
            return execute_module(script, SourceFileLoader(module_name(script), script))

    try:
        return run()
    except (KeyError, NameError):
        # It goes on to use a DAG of another file.
        ran.wanted, ran.sources, ran.named = None, [], []
        return run()


@contextlib.contextmanager
def _running(script: _Script) -> Iterator[None]:
    global _script
    outer, _script = _script, script
    try:
        yield
    finally:
        _script = outer


def _is_same(first: str, second: str) -> bool:
    # Names first: looking at a file makes it an input.
    return os.path.basename(first) == os.path.basename(second) and os.path.realpath(first) == os.path.realpath(second)


def _build(file: str, answer: dict[str, Any], objects: list[Any]) -> Source:
    source = Source(file, answer.get("loads_itself", False), errors=answer["errors"], warnings=answer["warnings"])
    for part in answer["dags"]:
        try:
            source.built.append(build_dag(part, objects))
        except Exception as error:
            source.failures.append((place_of(part), error))
    return source


def _admit(
    imported: ImportedFile,
    source: Source,
    policies: list[Any],
    script: ModuleType | None,
    kept: list[DAG],
) -> None:
    """Of a script's DAGs, only those that it has `kept` count."""
    imported.errors += source.errors
    imported.warnings += source.warnings
    for place, error in source.failures:
        with imported.reporting(place):
            raise error
    script_signs: list[Sign] = source_signs.signs_of(vars(script)) if script and source.built else []
    for dag, part, signs, warnings in source.built:
        if script and dag not in kept:
            continue
        dag._defined_at = place_of(part)
        dag._is_written_for_etesian = part["has_short_names"]
        imported.warnings += warnings
        with imported.reporting(dag._defined_at):
            imported.admit(dag, signs + script_signs, policies)
    # A fault in the defaults is met once for each DAG.
    imported.errors = list({(each["file"], each["line"], each["cause"]): each for each in imported.errors}.values())
