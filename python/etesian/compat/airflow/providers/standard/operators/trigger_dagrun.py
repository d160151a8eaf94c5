from etesian.operators.trigger_dagrun import XCOM_LOGICAL_DATE_ISO, XCOM_RUN_ID, DagIsPaused, TriggerDagRunOperator

__all__ = ["XCOM_LOGICAL_DATE_ISO", "XCOM_RUN_ID", "DagIsPaused", "TriggerDagRunOperator"]
