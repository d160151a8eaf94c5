from etesian.authoring.dag import DAG, DagStateChangeCallback, ScheduleArg
from etesian.authoring.decorators import dag
from etesian.authoring.scope import DagContext
from etesian.runtime.dag_run import DagRun
from etesian.runtime.other_dags import get_last_dagrun
from etesian.utils.refused import DagModel, DagTag

__all__ = [
    "DAG",
    "DagContext",
    "DagModel",
    "DagRun",
    "DagStateChangeCallback",
    "DagTag",
    "ScheduleArg",
    "dag",
    "get_last_dagrun",
]
