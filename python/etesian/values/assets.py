"""Assets, which Airflow 2 calls Datasets: named data that tasks update and DAGs are scheduled on."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit, urlunsplit

from etesian.utils.module_loading import import_string

_LONGEST_IDENTIFIER = 1500
# Only these schemes' providers rewrite a URI, and looking for providers is slow.
_SCHEMES_OF_PROVIDERS = ("postgres", "postgresql", "mysql", "mariadb", "trino", "gcp", "redshift", "ftp", "sftp")
_IN_AIRFLOW = "airflow.sdk.definitions.asset"


class AssetUniqueKey(NamedTuple):
    name: str
    uri: str

    @classmethod
    def from_asset(cls, asset: Asset) -> AssetUniqueKey:
        return cls(asset.name, asset.uri)

    def to_asset(self) -> Asset:
        return Asset(self.name, self.uri)


@dataclass
class AssetAccessControl:
    """Which teams may update an asset and be scheduled on it. It binds only under `[core] multi_team`."""

    producer_teams: list[str] = field(default_factory=list)
    consumer_teams: list[str] | None = None
    allow_global: bool = True

    def __post_init__(self) -> None:
        for name in ("producer_teams", "consumer_teams"):
            if not all(isinstance(team, str) and team.strip() for team in getattr(self, name) or ()):
                raise ValueError(f"{name} can hold only the names of teams, each a non-empty string")
        if not isinstance(self.allow_global, bool):
            raise TypeError(f"allow_global has to be True or False, not {self.allow_global!r}")


@dataclass
class AssetWatcher:
    """Each event of `trigger` updates the asset, while an unpaused DAG is scheduled on it."""

    name: str
    trigger: Any

    def __post_init__(self) -> None:
        from etesian.values.triggers import BaseEventTrigger

        if not isinstance(self.trigger, BaseEventTrigger):
            kind = type(self.trigger).__name__
            raise ValueError(f"the trigger of the watcher {self.name!r} must be a BaseEventTrigger, not a {kind}")


class BaseAsset:
    """An asset, a stand-in for one, or a condition on several."""

    def form(self) -> dict[str, Any]:
        """The reference or condition of docs/dag-document.md."""
        raise NotImplementedError

    def leaves(self) -> Iterator[BaseAsset]:
        yield self

    def iter_assets(self) -> Iterator[tuple[AssetUniqueKey, Asset]]:
        return ((AssetUniqueKey(each.name, each.uri), each) for each in self.leaves() if isinstance(each, Asset))

    def iter_datasets(self) -> Iterator[tuple[str, Asset]]:
        return ((key.uri, each) for key, each in self.iter_assets())

    def iter_asset_aliases(self) -> Iterator[tuple[str, AssetAlias]]:
        return ((each.name, each) for each in self.leaves() if isinstance(each, AssetAlias))

    iter_dataset_aliases = iter_asset_aliases

    def iter_asset_refs(self) -> Iterator[AssetRef]:
        return (each for each in self.leaves() if isinstance(each, AssetRef))

    def __and__(self, other: BaseAsset) -> BaseAsset:
        if not isinstance(other, BaseAsset):
            return NotImplemented
        return AssetAll(*(self.objects if type(self) is AssetAll else [self]), other)

    def __or__(self, other: BaseAsset) -> BaseAsset:
        if not isinstance(other, BaseAsset):
            return NotImplemented
        return AssetAny(*(self.objects if type(self) is AssetAny else [self]), other)


class Asset(BaseAsset):
    """Its name and URI together are its identity, and each defaults to the other."""

    asset_type = "asset"
    _name_in_xcoms = f"{_IN_AIRFLOW}.Asset"
    __version__ = 1
    _must_suit_its_provider = True

    def __init__(
        self,
        name: str | None = None,
        uri: Any = None,
        *,
        group: str | None = None,
        extra: dict[str, Any] | None = None,
        watchers: Iterable[AssetWatcher] | None = None,
        access_control: AssetAccessControl | None = None,
    ) -> None:
        if name is None and uri is None:
            raise TypeError(f"{type(self).__name__}() needs a name or a uri")
        self.name = _identifier("name", str(uri) if name is None else name)
        if self.name in ("self", "context"):
            raise ValueError(f"an asset cannot be named {self.name!r}, which @asset functions use for something else")
        self.uri = _normalized(self.name if uri is None else str(uri), self._must_suit_its_provider)
        self.group = self.asset_type if group is None else group
        self.extra = extra or {}
        self.watchers = list(watchers or ())
        self.access_control = access_control or AssetAccessControl()

    @property
    def normalized_uri(self) -> str | None:
        """The URI in its provider's form. None if no provider knows the scheme, or if that one refuses the URI."""
        parts = urlsplit(self.uri)
        try:
            handler = _handler_of(parts.scheme)
            return urlunsplit(handler(parts)) if handler else None
        except ValueError:
            return None

    @staticmethod
    def ref(*, name: str = "", uri: str = "") -> AssetRef:
        """Stands for an asset that some DAG defines."""
        if bool(name) == bool(uri):
            raise TypeError("Asset.ref needs either a name or a uri")
        return AssetNameRef(name) if name else AssetUriRef(uri)

    def form(self) -> dict[str, Any]:
        return {"name": self.name, "uri": self.uri, "group": self.group, "extra": extra_text(self.extra, self.name)}

    def serialize(self) -> dict[str, Any]:
        """For an XCom, from which a watcher's trigger could not be read back."""
        return {"name": self.name, "uri": self.uri, "group": self.group, "extra": self.extra, "watchers": []}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Asset:
        return cls(**data)

    def __fspath__(self) -> str:
        return self.uri

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri) == (other.name, other.uri)

    def __hash__(self) -> int:
        return hash((self.name, self.uri))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, uri={self.uri!r}, extra={self.extra!r})"


class Dataset(Asset):
    """Takes Airflow 2's `(uri, extra)` as well as Airflow 3's `(name, uri)`."""

    asset_type = "dataset"
    _name_in_xcoms = f"{_IN_AIRFLOW}.Dataset"
    # Airflow 2 only warns of a URI that a provider finds incomplete.
    _must_suit_its_provider = False

    def __init__(self, name: str | None = None, uri: Any = None, **options: Any) -> None:
        if isinstance(uri, dict):
            uri, options["extra"] = None, uri
        super().__init__(name, uri, **options)
        if name is None or uri is None:
            self.name = self.uri


class Model(Asset):
    asset_type = "model"
    _name_in_xcoms = f"{_IN_AIRFLOW}.Model"


class AssetRef(BaseAsset):
    def form(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class AssetNameRef(AssetRef):
    _name_in_xcoms = f"{_IN_AIRFLOW}.AssetNameRef"

    name: str


@dataclass(frozen=True)
class AssetUriRef(AssetRef):
    _name_in_xcoms = f"{_IN_AIRFLOW}.AssetUriRef"

    uri: str


@dataclass(frozen=True)
class AssetAlias(BaseAsset):
    """Stands for whichever assets a task adds to it when it runs."""

    _name_in_xcoms = f"{_IN_AIRFLOW}.AssetAlias"

    name: str
    group: str = field(default="asset", compare=False)

    def form(self) -> dict[str, Any]:
        return {"alias": _identifier("alias name", self.name)}


class _Condition(BaseAsset):
    word: str

    def __init__(self, *objects: BaseAsset) -> None:
        for stranger in (each for each in objects if not isinstance(each, BaseAsset)):
            raise TypeError(f"an asset condition can hold only assets and datasets, not {stranger!r}")
        self.objects = objects

    def form(self) -> dict[str, Any]:
        return {self.word: [each.form() for each in self.objects]}

    def leaves(self) -> Iterator[BaseAsset]:
        return (leaf for each in self.objects for leaf in each.leaves())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Condition) and (self.word, self.objects) == (other.word, other.objects)

    def __hash__(self) -> int:
        return hash(self.objects)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.objects))})"


class AssetAll(_Condition):
    word = "all"
    agg_func = all


class AssetAny(_Condition):
    word = "any"
    agg_func = any


DatasetAlias = AssetAlias
DatasetAll = AssetAll
DatasetAny = AssetAny


class Metadata:
    """Yielded by a task, to give an asset's event an `extra` or to send one through an alias."""

    def __init__(
        self,
        asset: Asset | AssetRef | str | None = None,
        extra: dict[str, Any] | None = None,
        alias: AssetAlias | str | None = None,
        *,
        target: Asset | str | None = None,
    ) -> None:
        """`target` is Airflow 2's name for `asset`."""
        self.asset = asset or target
        if self.asset is None:
            raise TypeError("Metadata needs an asset")
        self.extra = extra or {}
        self.alias = AssetAlias(alias) if isinstance(alias, str) else alias


def as_condition(assets: BaseAsset | Iterable[BaseAsset]) -> BaseAsset:
    if isinstance(assets, BaseAsset):
        return assets
    # A set's order differs between processes, and each order would count as a new version of the DAG.
    return AssetAll(*(sorted(assets, key=repr) if isinstance(assets, set | frozenset) else assets))


def references(lineage: Iterable[Any]) -> list[dict[str, Any]]:
    """A task's `inlets` or `outlets` in the document. Other lineage objects mean nothing to the engine."""
    return [leaf.form() for each in lineage if isinstance(each, BaseAsset) for leaf in each.leaves()]


def checked_partition_key(key: Any) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a partition_key must be a string, not {key!r}")
    if not key.strip():
        raise ValueError(f"a partition_key must not be empty or whitespace-only, as {key!r} is")
    if len(key) > 250:
        raise ValueError(f"a partition_key must be at most 250 characters, and this one has {len(key)}")
    if "\0" in key or key.encode(errors="replace").decode() != key:
        raise ValueError(f"the partition_key {key!r} cannot be stored: it has a NUL or a lone surrogate")
    return key


def extra_text(extra: Any, owner: str) -> str:
    try:
        if not isinstance(extra, dict):
            raise TypeError(f"it is a {type(extra).__name__}")
        return json.dumps(extra)
    except (TypeError, ValueError) as error:
        raise TypeError(f"the extra for asset {owner!r} must be a dict of JSON values: {error}") from None


def _identifier(what: str, text: Any) -> str:
    if not isinstance(text, str) or not text.strip() or len(text) > _LONGEST_IDENTIFIER:
        raise ValueError(f"an asset's {what} must be a string of 1 to {_LONGEST_IDENTIFIER} characters, not {text!r}")
    return text


def _normalized(uri: str, must_suit_provider: bool) -> str:
    """Spellings that Airflow takes for one asset give one text."""
    parts = urlsplit(_identifier("uri", uri))
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    if parts.scheme == "airflow":
        raise ValueError(f"the scheme of the asset {uri!r} is reserved")
    place = parts.netloc
    if parts.password:
        place = place.rpartition("@")[2]
        warnings.warn(f"the user and password are dropped from the URI of an asset at {place}", stacklevel=3)
    query = urlencode(sorted(parse_qsl(parts.query)))
    parts = SplitResult(parts.scheme, place, parts.path.rstrip("/") or "/", query, "")
    if parts.scheme in _SCHEMES_OF_PROVIDERS and (handler := _handler_of(parts.scheme)):
        try:
            parts = handler(parts)
        except ValueError as error:
            if must_suit_provider:
                raise
            warnings.warn(f"Airflow 3 would refuse the URI {urlunsplit(parts)}: {error}", stacklevel=4)
    return urlunsplit(parts)


def normalized_scheme(uri: str) -> str:
    return urlsplit(uri).scheme


def _handler_of(scheme: str) -> Callable[[SplitResult], SplitResult] | None:
    from etesian.config import providers

    path = providers.asset_uri_handler(scheme)
    return import_string(path) if path else None
