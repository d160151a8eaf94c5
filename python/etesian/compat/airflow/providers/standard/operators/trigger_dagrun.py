from etesian.operators.links import XCOM_RUN_ID, TriggerDagRunLink
from etesian.operators.trigger_dagrun import XCOM_LOGICAL_DATE_ISO, DagIsPaused, TriggerDagRunOperator
from etesian.utils.patching import share_names

__all__ = ["XCOM_LOGICAL_DATE_ISO", "XCOM_RUN_ID", "DagIsPaused", "TriggerDagRunLink", "TriggerDagRunOperator"]

share_names(__name__, "etesian.operators.links", "XCom")
share_names(__name__, "etesian.operators.trigger_dagrun", "DagRun time timezone trigger_dag")
share_names(__name__, "etesian.operators.trigger_dagrun", "safe_inject_openlineage_properties_into_dagrun_conf")
