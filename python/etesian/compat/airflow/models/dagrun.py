from etesian.runtime.dag_run import DagRun

__all__ = ["DagRun"]
