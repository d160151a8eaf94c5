from etesian.operators.links import XCOM_EXTERNAL_RUN_IDS, ExternalDagLink
from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from etesian.utils.patching import share_names

__all__ = ["XCOM_EXTERNAL_RUN_IDS", "ExternalDagLink", "ExternalTaskMarker", "ExternalTaskSensor"]

share_names(__name__, "etesian.operators.links", "XCom")
