from etesian.runtime.other_dags import trigger_dag

__all__ = ["trigger_dag"]
