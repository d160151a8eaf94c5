"""Start dates that come from the clock.

A date carries no trace of where it came from. It counts as moving if the source gives some `start_date` an expression
that reads the clock, and does not spell this date out.
"""

from __future__ import annotations

import ast
import functools
import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from etesian.authoring.source_signs import tree_of
from etesian.loading.facts.sources import sources_of

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_CLOCKS = ("now", "utcnow", "today", "yesterday", "tomorrow", "days_ago")
_CALLS_A_CLOCK = re.compile(rb"(?:now|today|yesterday|tomorrow|days_ago)\(")
_SPELT_DATE = re.compile(rb"(\d{4})(?:\s*,\s*(?:month=)?|[-/]?)(\d\d?)(?:\s*,\s*(?:day=)?|[-/]?)(\d\d?)")
# These make a date of their arguments. What any other function does with a reading of the clock is unknown.
_MAKERS = {
    "datetime",
    "combine",
    "instance",
    "parse",
    "strptime",
    "fromisoformat",
    "make_aware",
    "convert_to_utc",
    "str",
}


def of_dag(dag: DAG) -> dict[str, Any]:
    return {"moving_start_date": _moves(dag.start_date, dag)}


def of_task(task: BaseOperator) -> dict[str, Any]:
    if task.start_date == task.dag.start_date:
        return {}
    return {"moving_start_date": _moves(task.start_date, task.dag)}


def _moves(date: datetime | None, dag: DAG) -> bool:
    spelt = _fixed_dates(sources_of(dag)) if date else None
    if date is None or spelt is None:
        return False
    # The date may have been converted to another zone since it was written, which can move it by a day.
    days = (date + timedelta(days=shift) for shift in (-1, 0, 1))
    return spelt.isdisjoint((day.year, day.month, day.day) for day in days)


@functools.lru_cache(maxsize=8)
def _fixed_dates(sources: tuple[bytes, ...]) -> set[tuple[int, ...]] | None:
    """Every date that the sources spell out, or None if they take no start date from the clock."""
    if not any(map(_CALLS_A_CLOCK.search, sources)):
        return None
    names = _Names()
    for source in sources:
        if b"start_date" in source.lower() or _CALLS_A_CLOCK.search(source):
            names.read(tree_of(source))
    if not any(names.reads_clock(value) for value in names.start_dates):
        return None
    return {tuple(map(int, date)) for source in sources for date in _SPELT_DATE.findall(source)}


def _name_in(node: ast.AST | None) -> Any:
    """Of `name`, `thing.name`, `"name"` and `thing["name"]`."""
    if isinstance(node, ast.Subscript):
        node = node.slice
    return node.value if isinstance(node, ast.Constant) else getattr(node, "id", None) or getattr(node, "attr", None)


class _Names:
    """What is assigned to each name and returned by each function, whatever its scope."""

    def __init__(self) -> None:
        self.start_dates: list[ast.expr] = []
        self._values: dict[str, list[ast.expr]] = {}

    def read(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.keyword) and node.arg == "start_date":
                self.start_dates.append(node.value)
            elif isinstance(node, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                self.start_dates += [value for key, value in pairs if _name_in(key) == "start_date"]
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._values.setdefault(_name_in(target), []).append(node.value)
                    if _name_in(target) == "start_date" and not isinstance(target, ast.Name):
                        self.start_dates.append(node.value)
            elif isinstance(node, ast.FunctionDef):
                results = [each.value for each in ast.walk(node) if isinstance(each, ast.Return) and each.value]
                self._values.setdefault(node.name, []).extend(results)

    def reads_clock(self, node: ast.expr, seen: tuple[str, ...] = ()) -> bool:
        if isinstance(node, ast.BinOp):
            return self.reads_clock(node.left, seen) or self.reads_clock(node.right, seen)
        if isinstance(node, ast.Call):
            name = _name_in(node.func)
            given = [*node.args, *(each.value for each in node.keywords)] if name in _MAKERS else []
            return name in _CLOCKS or any(self.reads_clock(each, seen) for each in (node.func, *given))
        if isinstance(node, ast.Attribute) and self.reads_clock(node.value, seen):
            return True
        if not isinstance(node, (ast.Name, ast.Attribute)) or (name := _name_in(node)) in seen:
            return False
        values = self._values.get(name, [])
        return bool(values) and all(self.reads_clock(value, (*seen, name)) for value in values)
