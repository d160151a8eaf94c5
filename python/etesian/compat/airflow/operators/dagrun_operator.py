from etesian.operators.trigger_dagrun import DagRunOrder, TriggerDagRunOperator

__all__ = ["DagRunOrder", "TriggerDagRunOperator"]
