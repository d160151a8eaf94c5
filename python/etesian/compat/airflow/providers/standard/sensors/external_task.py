from etesian.operators.links import XCOM_EXTERNAL_RUN_IDS, ExternalDagLink
from etesian.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from etesian.utils.patching import share_names

# It comes with Airflow 3.4.
ExternalClearTarget = None

__all__ = ["XCOM_EXTERNAL_RUN_IDS", "ExternalDagLink", "ExternalTaskMarker", "ExternalTaskSensor"]

share_names(__name__, "etesian.operators.links", "XCom")
