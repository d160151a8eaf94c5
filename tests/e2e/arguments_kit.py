"""The tables of docs/arguments.md, and the arguments that etesian's classes take."""

import inspect
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/arguments.md"


def rows_under(heading):
    """The cells of each row of a section's table. The first two are lists of the names in them."""
    section = PAGE.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line.startswith("| `")]
    assert rows, heading
    return [[*(re.findall(r"`(\w+)`", cell) for cell in row[:2]), *row[2:]] for row in rows]


def listed_under(heading):
    return {(owner, name) for owners, names, *_ in rows_under(heading) for owner in owners for name in names}


def is_listed(kind, name, listed):
    """Whether an argument is listed for a class, or for one of its bases."""
    return any((base.__name__, name) in listed for base in kind.__mro__)


def arguments_of(kind):
    from etesian.authoring.defaults import argument_names

    return argument_names(kind) or set(inspect.signature(kind).parameters) - {"kwargs"}
