"""The ways in which a YAML file names assets: URIs, conditions on them, and names from a file of datasets."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from etesian.authoring.errors import DagError
from etesian.authoring.timetables import AssetOrTimeSchedule
from etesian.values.assets import Asset, BaseAsset
from etesian.yaml_dags.callables import nearest
from etesian.yaml_dags.values import Expression


def schedule_from(given: Any, folder: str) -> Any:
    if isinstance(given, Expression):
        return _Condition(given, Asset).read()
    if isinstance(given, list):
        return lineage_from(given, folder)
    if not isinstance(given, dict):
        return given
    condition = _datasets_in(given, ("file", "datasets", "timetable"))
    if isinstance(condition, list) and all(isinstance(each, str) for each in condition):
        condition = " & ".join(condition)
    if isinstance(condition, str):
        condition = _Condition(condition, _lookup(given, folder)).read()
    return AssetOrTimeSchedule(timetable=given["timetable"], assets=condition) if given.get("timetable") else condition


def lineage_from(given: Any, folder: str) -> Any:
    """For `inlets` and `outlets`."""
    find: Callable[[str], Asset] = Asset
    if isinstance(given, dict):
        find, given = _lookup(given, folder), _datasets_in(given, ("file", "datasets"))
    stripped = (each.strip() if isinstance(each, str) else each for each in (given if type(given) is list else [given]))
    return [find(each) if isinstance(each, str) else each for each in stripped if each]


def _datasets_in(given: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in (key for key in given if key not in keys):
        raise DagError(f"a mapping of datasets has no key {key!r}", nearest(str(key), keys) or f"use {', '.join(keys)}")
    if not given.get("datasets"):
        raise DagError("a mapping of datasets needs the key 'datasets'")
    return given["datasets"]


def _lookup(given: dict[str, Any], folder: str) -> Callable[[str], Asset]:
    if not given.get("file"):
        return Asset
    import yaml

    with open(path := os.path.join(folder, given["file"]), "rb") as file:
        uris = {entry["name"]: entry["uri"] for entry in yaml.safe_load(file).get("datasets", ()) if "uri" in entry}

    def find(name: str) -> Asset:
        if name not in uris:
            raise DagError(f"{path} gives no uri for the dataset {name!r}", nearest(name, uris))
        return Asset(uris[name])

    return find


class _Condition:
    """Reads `(a & b) | c`, in which `&` binds tighter."""

    def __init__(self, text: str, find: Callable[[str], Asset]) -> None:
        self._fault = DagError(f"{text!r} is not a condition", "join datasets with & and |, and pair the brackets")
        self._tokens: list[str] = re.findall(r"[()&|]|[^()&|\s]+", text)[::-1]
        self._find = find

    def read(self) -> BaseAsset:
        condition = self._any()
        if self._tokens:
            raise self._fault
        return condition

    def _accept(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _any(self) -> BaseAsset:
        condition = self._all()
        while self._accept("|"):
            condition |= self._all()
        return condition

    def _all(self) -> BaseAsset:
        condition = self._one()
        while self._accept("&"):
            condition &= self._one()
        return condition

    def _one(self) -> BaseAsset:
        if self._accept("("):
            condition = self._any()
            if self._accept(")"):
                return condition
        elif self._tokens and self._tokens[-1] not in ")&|":
            return self._find(self._tokens.pop())
        raise self._fault
