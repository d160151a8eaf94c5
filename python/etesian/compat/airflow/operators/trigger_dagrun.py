from etesian.operators.trigger_dagrun import XCOM_LOGICAL_DATE_ISO, XCOM_RUN_ID, DagIsPaused, TriggerDagRunOperator
from etesian.utils.links import TriggerDagRunLink

__all__ = ["XCOM_LOGICAL_DATE_ISO", "XCOM_RUN_ID", "DagIsPaused", "TriggerDagRunLink", "TriggerDagRunOperator"]
