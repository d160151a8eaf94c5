"""Works out which rows a statement can depend on, so that only those are fetched.

The statement is then run on them, so too many rows do no harm, and too few would give a wrong answer. Hence only plain
conditions that are joined by AND count, and a table that is named in any way that is not understood is fetched whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from etesian.runtime.tables import TABLES, Table

_TOKEN = re.compile(
    r"""\s+|--[^\n]*|/\*.*?(?:\*/|\Z)
    |(?P<text>'(?:[^']|'')*')|(?P<quoted>"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\])
    |(?P<parameter>[?:@$]\w*)|(?P<number>\d[\w.]*)|(?P<word>\w[\w$]*)|(?P<sign><=|>=|==|<>|!=|<<|>>|->>?|.)""",
    re.VERBOSE | re.DOTALL,
)
_CLAUSES = {"select", "update", "set", "from", "where", "group", "having", "window", "order", "limit", "returning"}
_JOINS = {",", "join", "inner", "left", "outer", "cross"}
_MIRRORED = {"=": "=", "==": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_UNKNOWN = object()


@dataclass(eq=False)
class Token:
    # A keyword or a sign, in lower case.
    word: str = ""
    # What it names, if it can be a name.
    name: str = ""
    value: Any = _UNKNOWN
    # What is inside, if it stands for a pair of parentheses.
    inner: list[Token] | None = None


@dataclass(eq=False)
class Source:
    """One mention of a table. No row matters there unless it has one of `values` and is within `bounds`."""

    table: Table
    values: dict[str, set[Any]] = field(default_factory=dict)
    bounds: list[tuple[str, str, Any]] = field(default_factory=list)

    def keep_only(self, column: str, values: set[Any]) -> bool:
        """Says whether that is news."""
        before = self.values.get(column)
        self.values[column] = values if before is None else before & values
        return self.values[column] != before


Column = tuple[Source, str]
# By alias. A subquery has None.
Scope = dict[str, Source | None]


class Statement:
    def __init__(self, sql: str, parameters: Sequence[Any]) -> None:
        tokens = _tokens(sql, parameters)
        self.verb = next((token.word for token in tokens), "")
        self.words = {token.word for token in tokens}
        self.sources: list[Source] = []
        # The names that decide which rows come, or in what order.
        self.tested: set[str] = set()
        # What is known of the first column of a pair holds for the second.
        self._links: list[tuple[Column, Column]] = []
        self._understood: set[Token] = set()
        self._read_query(tokens, {})
        self._add_the_rest(tokens)
        self.spread()

    def spread(self) -> None:
        """Takes what is known of each column to those that must equal it."""
        while any(
            other.keep_only(other_column, source.values[column])
            for (source, column), (other, other_column) in self._links
            if column in source.values
        ):
            pass

    def _add_the_rest(self, tokens: list[Token]) -> None:
        for token, following in zip(tokens, [*tokens[1:], Token()], strict=False):
            if token.inner is not None:
                self._add_the_rest(token.inner)
            elif token.name in TABLES and following.word != "." and token not in self._understood:
                self.sources.append(Source(TABLES[token.name]))

    def _read_query(self, tokens: list[Token], outer: Scope) -> None:
        if "into" in (token.word for token in tokens):
            return
        for part in _split(tokens, {"union", "intersect", "except"}):
            clauses = _clauses(part)
            scope = self._read_core(clauses, outer)
            for name, clause in clauses.items():
                if name not in ("", "select", "set", "returning"):
                    self.tested.update(_names(clause))
                # A subquery in FROM or WITH cannot see the tables beside it.
                visible = {} if scope is None or name in ("", "from") else outer | scope
                for query in _subqueries(clause):
                    self._read_query(query, visible)

    def _read_core(self, clauses: dict[str, list[Token]], outer: Scope) -> Scope | None:
        """None if the FROM clause is not understood."""
        if "update" in clauses and "from" in clauses:
            return None
        tokens = clauses.get("update") or clauses.get("from", [])
        items = [_from_item(item) for item in _split(tokens, _JOINS) if item]
        if None in items or any(token.word in ("right", "full", "natural") for token in tokens):
            return None
        scope: Scope = {}
        conditions: list[tuple[list[Token], str | None]] = [(clauses.get("where", []), None)]
        for token, alias, condition in filter(None, items):
            if alias in scope:
                return None
            scope[alias] = Source(TABLES[token.name]) if token.name in TABLES else None
            before = [each.word for each in tokens[: tokens.index(token)]]
            # The condition of an outer join leaves out rows of the joined table alone.
            conditions.append((condition, alias if {"left", "outer"} & set(before[-2:]) else None))
        self._understood.update(token for token, _, _ in filter(None, items))
        self.sources += filter(None, scope.values())
        for condition, only in conditions:
            narrowed = list(scope.values()) if only is None else [scope[only]]
            for term in _terms(condition):
                self._learn(term, scope, outer, narrowed)
        return scope

    def _learn(self, term: list[Token], scope: Scope, outer: Scope, narrowed: list[Source | None]) -> None:
        at = next((at for at, token in enumerate(term) if token.word in (*_MIRRORED, "in", "between")), None)
        if at is None:
            return
        sign, left, right = term[at].word.replace("==", "="), term[:at], term[at + 1 :]
        first, second = _column(left, scope, outer), _column(right, scope, outer)
        if first and second:
            pairs = [(first, second), (second, first)] if sign == "=" else []
            same_type = first[0].table.types[first[1]] == second[0].table.types[second[1]]
            self._links += [pair for pair in pairs if same_type and pair[1][0] in narrowed]
            return
        if second and sign in _MIRRORED:
            first, sign, right = second, _MIRRORED[sign], left
        if not first or first[0] not in narrowed:
            return
        source, column = first
        if sign == "in" and len(right) == 1 and right[0].inner is not None:
            values = [_value(item) for item in _split(right[0].inner, {","})]
        elif sign == "between":
            values = [_value(item) for item in _split(right, {"and"})]
        else:
            values = [_UNKNOWN if sign == "in" else _value(right)]
        # SQLite converts a value of another type before it compares.
        if not all(isinstance(value, int if source.table.types[column] == "int" else str) for value in values):
            return
        if sign in ("=", "in"):
            source.keep_only(column, set(values))
        else:
            signs = [">=", "<="] if sign == "between" else [sign]
            source.bounds += [(column, each, value) for each, value in zip(signs, values, strict=True)]


def _tokens(sql: str, parameters: Sequence[Any]) -> list[Token]:
    open_groups: list[list[Token]] = [[]]
    found = [(match.lastgroup, match[0]) for match in _TOKEN.finditer(sql) if match.lastgroup]
    is_in_order = all(text == "?" for kind, text in found if kind == "parameter")
    values = iter(parameters if is_in_order else ())
    for kind, text in found:
        if kind == "sign" and text == ")" and len(open_groups) > 1:
            open_groups.pop()
            continue
        token = Token()
        open_groups[-1].append(token)
        if kind == "sign" and text == "(":
            token.inner = []
            open_groups.append(token.inner)
        elif kind == "sign":
            token.word = text
        elif kind == "word":
            token.word = token.name = text.lower()
        elif kind == "quoted":
            token.name = text[1:-1].lower()
        elif kind == "text":
            token.value = text[1:-1].replace("''", "'")
        elif kind == "parameter":
            token.value = next(values, _UNKNOWN)
        elif text.isdecimal():
            token.value = int(text)
    return [token for token in open_groups[0] if token.word != ";"]


def _split(tokens: list[Token], words: set[str]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        parts.append([]) if token.word in words else parts[-1].append(token)
    return parts


def _clauses(tokens: list[Token]) -> dict[str, list[Token]]:
    clauses: dict[str, list[Token]] = {"": []}
    name = before = ""
    for token in tokens:
        # FROM is also a part of IS DISTINCT FROM.
        if token.word in _CLAUSES and before not in (".", "distinct"):
            clauses.setdefault(name := token.word, [])
        else:
            clauses[name].append(token)
        before = token.word
    return clauses


def _is_query(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[0].word in ("select", "with", "values")


def _subqueries(tokens: list[Token]) -> Iterator[list[Token]]:
    for inner in (token.inner for token in tokens if token.inner):
        yield from [inner] if _is_query(inner) else _subqueries(inner)


def _names(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        yield from _names(token.inner) if token.inner and not _is_query(token.inner) else [token.name]


def _from_item(tokens: list[Token]) -> tuple[Token, str, list[Token]] | None:
    """A table or a subquery, its alias, and its ON condition."""
    at = next((at for at, token in enumerate(tokens) if token.word in ("on", "using")), len(tokens))
    first, *rest = [token for token in tokens[:at] if token.word != "as"] or [Token()]
    if not (first.name or _is_query(first.inner or [])) or len(rest) > 1 or (rest and not rest[0].name):
        return None
    has_condition = at < len(tokens) and tokens[at].word == "on"
    return first, rest[0].name if rest else first.name, tokens[at + 1 :] if has_condition else []


def _terms(tokens: list[Token]) -> Iterator[list[Token]]:
    """The conditions that must all hold."""
    if any(token.word in ("or", "case") for token in tokens):
        return
    parts = iter(_split(tokens, {"and"}))
    for part in parts:
        # Each BETWEEN takes an AND for itself.
        while sum((token.word == "between") - (token.word == "and") for token in part) > 0:
            part = [*part, Token("and"), *next(parts, [])]
        if len(part) == 1 and part[0].inner and not _is_query(part[0].inner):
            yield from _terms(part[0].inner)
        elif sum(token.word == "between" for token in part) <= 1:
            yield part


def _value(tokens: list[Token]) -> Any:
    return tokens[0].value if len(tokens) == 1 else _UNKNOWN


def _column(tokens: list[Token], scope: Scope, outer: Scope) -> Column | None:
    if len(tokens) == 3 and tokens[1].word == ".":
        candidates = [(outer | scope).get(tokens[0].name)]
    elif len(tokens) == 1 and None not in scope.values():
        candidates = list(scope.values())
    else:
        return None
    owners = [source for source in candidates if source and tokens[-1].name in source.table.types]
    return (owners[0], tokens[-1].name) if len(owners) == 1 else None
