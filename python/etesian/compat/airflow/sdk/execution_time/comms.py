from etesian.exceptions import ErrorResponse
from etesian.runtime.asset_events import AssetEvent

AssetEventDagRunReferenceResult = AssetEventResult = AssetEvent

__all__ = ["AssetEventDagRunReferenceResult", "AssetEventResult", "ErrorResponse"]
