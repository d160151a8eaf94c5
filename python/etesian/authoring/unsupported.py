"""Names for what the engine lacks. They import, so that a shared module loads; a DAG that uses one is refused."""

from __future__ import annotations

from typing import Any, NoReturn

from etesian.authoring.errors import Unsupported

ASSET_FIX = "start the consuming DAG with TriggerDagRunOperator, or have it wait with ExternalTaskSensor"


class BaseAsset:
    """Refused as a schedule and as an outlet."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.objects = args

    def __and__(self, other: BaseAsset) -> BaseAsset:
        return AssetAll(self, other)

    def __or__(self, other: BaseAsset) -> BaseAsset:
        return AssetAny(self, other)


class Asset(BaseAsset):
    def __init__(self, name: str | None = None, uri: str | None = None, **kwargs: Any) -> None:
        self.name = name or uri
        self.uri = uri or name
        self.extra = kwargs.get("extra") or {}

    @staticmethod
    def ref(*, name: str | None = None, uri: str | None = None) -> Asset:
        return Asset(name, uri)


class Dataset(Asset):
    def __init__(self, uri: str | None = None, extra: Any = None, **kwargs: Any) -> None:
        super().__init__(uri=uri, extra=extra, **kwargs)


class AssetAlias(Asset):
    pass


class AssetAll(BaseAsset):
    pass


class AssetAny(BaseAsset):
    pass


class AssetWatcher(BaseAsset):
    pass


class AssetOrTimeSchedule(BaseAsset):
    pass


DatasetAlias = AssetAlias
DatasetAll = AssetAll
DatasetAny = AssetAny
DatasetOrTimeSchedule = AssetOrTimeSchedule


class Metadata:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise Unsupported("asset events (Metadata) are not supported", "pass the values on as an XCom")


class _AssetDecorator:
    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported("@asset is not supported", f"write a @dag with one @task; {ASSET_FIX}")

    multi = __call__


asset = _AssetDecorator()


class DeadlineAlert:
    """Refused as a DAG's `deadline`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


class DeadlineReference:
    DAGRUN_LOGICAL_DATE = "DAGRUN_LOGICAL_DATE"
    DAGRUN_QUEUED_AT = "DAGRUN_QUEUED_AT"

    @staticmethod
    def FIXED_DATETIME(at: Any) -> Any:
        return at
