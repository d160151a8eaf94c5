from etesian.runtime.dag_run import DagRun
from etesian.states import DagRunState, DagRunType, State

__all__ = ["DagRun", "DagRunState", "DagRunType", "State"]
