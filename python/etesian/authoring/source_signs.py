"""Reads dialect signs from the source of a DAG file and of the users' modules that it imports.

Reading the source, unlike watching imports happen, gives the same answer whichever file imported a module first.
"""

from __future__ import annotations

import ast
import functools
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import SourceFileLoader
from typing import Any, NamedTuple

from etesian.dialect import Sign, is_own_module, noted_signs

REMOVED_CONTEXT_KEYS = frozenset(
    {"conf", "execution_date", "next_execution_date", "prev_execution_date", "prev_execution_date_success"}
    | {f"{day}_ds{form}" for day in ("next", "prev", "tomorrow", "yesterday") for form in ("", "_nodash")}
    | {"triggering_dataset_events"}
)

# Of these three packages Airflow 3 kept the modules listed, and nothing else.
_KEPT_MODULES = {
    "operators": "bash branch datetime email empty generic_transfer latest_only python smooth trigger_dagrun weekday",
    "sensors": "base bash date_time external_task filesystem python time_delta time_sensor weekday",
    "hooks": "base filesystem package_index subprocess",
}
# Other names under `airflow.` that only one version can import, with everything inside them. The standard
# provider is not one: it installs on Airflow 2 as well.
_ONLY_IN = {
    2: """
        configuration.get configuration.getboolean configuration.getint contrib kubernetes www
        models.baseoperator.BaseOperatorLink models.dag.DagContext models.dagparam models.dataset models.param.DagParam
        models.param.process_params models.slamiss models.taskinstance.Context
        utils.dates.date_range utils.dates.days_ago utils.db.create_session utils.decorators.apply_defaults
        utils.file.TemporaryDirectory utils.helpers.chain utils.helpers.cross_downstream utils.log.secrets_masker
        utils.operator_helpers.context_to_airflow_vars utils.template utils.weekday
    """,
    3: """
        Asset sdk task.trigger_rule task.weight_rule timetables.assets
        timetables.trigger.MultipleCronTriggerTimetable
    """,
}
_DIALECT_OF = {name: dialect for dialect, names in _ONLY_IN.items() for name in names.split()}
_CONTEXT_LOOKUP = re.compile(rf"""\[\s*["'](?:{"|".join(REMOVED_CONTEXT_KEYS)})["']""")


class _Reading(NamedTuple):
    imported: list[str]
    """Every module that may be imported."""
    signs: list[Sign]
    lookups: list[Sign]
    """Uses of `context["execution_date"]` and the like."""


def signs_of(module_globals: dict[str, Any]) -> list[Sign]:
    """The signs of a module, and then those of the users' modules that it reaches."""
    signs: list[Sign] = []
    lookups: list[Sign] = []
    modules, seen = [module_globals], {module_globals.get("__name__")}
    for module in modules:
        reading = _read(_source_if_any(module), module.get("__file__", ""), module.get("__package__") or "")
        signs += reading.signs + noted_signs(module)
        lookups += reading.lookups
        for name in reading.imported:
            if name not in seen and _is_users(name):
                seen.add(name)
                modules.append(vars(sys.modules[name]))
    # A lookup may be in a function that this DAG never calls, so it counts only when nothing else tells.
    return signs or lookups


def _dialect_of_import(name: str) -> int | None:
    parts = name.split(".")
    if parts[0] != "airflow":
        return None
    if len(parts) > 2 and parts[1] in _KEPT_MODULES:
        return None if parts[2] in _KEPT_MODULES[parts[1]].split() else 2
    prefixes = (".".join(parts[1:end]) for end in range(2, len(parts) + 1))
    return next((_DIALECT_OF[prefix] for prefix in prefixes if prefix in _DIALECT_OF), None)


def _is_users(name: str) -> bool:
    """Installed libraries are left out: many are large, and those that know Airflow serve several versions."""
    if is_own_module(name) or name.partition(".")[0] in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or ""
    return file.endswith(".py") and "/site-packages/" not in file and "/dist-packages/" not in file


def source_of(module_globals: dict[str, Any]) -> bytes:
    loader, file = module_globals["__loader__"], module_globals["__file__"]
    # pytest's loader reads with `open`, which the test may have mocked.
    if type(loader).__module__.startswith("_pytest."):
        loader = SourceFileLoader(module_globals["__name__"], file)
    return bytes(loader.get_data(file))


def _source_if_any(module: dict[str, Any]) -> bytes:
    try:
        return source_of(module)
    except (AttributeError, KeyError, OSError):  # not made from a file
        return b""


@functools.lru_cache(maxsize=1024)
def _read(source: bytes, file: str, package: str) -> _Reading:
    reading = _Reading([], [], [])
    try:
        tree = tree_of(source)
    except (SyntaxError, ValueError):  # the file has changed since it was imported
        return reading
    for statement, certain in _imports(tree.body, certain=True):
        for name in _imported_names(statement, package):
            parts = name.split(".")
            reading.imported.extend(".".join(parts[: count + 1]) for count in range(len(parts)))
            if certain and (dialect := _dialect_of_import(name)):
                reading.signs.append(Sign(dialect, name, file, statement.lineno))
    if _CONTEXT_LOOKUP.search(source.decode("latin-1")):
        reading.lookups.extend(Sign(2, key, file, line) for key, line in _context_lookups(tree))
    return reading


def _imports(body: Iterable[Any], certain: bool) -> Iterator[tuple[ast.Import | ast.ImportFrom, bool]]:
    """Import statements. Those under `if` or `try` are not certain: that is how code serves two versions."""
    for node in body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield node, certain
        for field in ("body", "orelse", "handlers", "finalbody", "cases"):
            if inner := getattr(node, field, None):
                yield from _imports(inner, certain and not isinstance(node, (ast.If, ast.Try)))


def _imported_names(statement: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    try:
        base = importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
    except ImportError:  # a relative import that cannot work, in code that has not run
        return []
    return [f"{base}.{alias.name}" for alias in statement.names]


def _context_lookups(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load) and isinstance(node.slice, ast.Constant):
            holder, key = getattr(node.value, "id", None), node.slice.value
            if holder in ("context", "ctx", "kwargs") and key in REMOVED_CONTEXT_KEYS and key != "conf":
                yield str(key), node.lineno


@functools.lru_cache(maxsize=8)
def tree_of(source: bytes) -> ast.Module:
    return ast.parse(source)
