from etesian.authoring.dag import DAG, DagStateChangeCallback, ScheduleArg
from etesian.authoring.scope import DagContext
from etesian.runtime.dag_run import DagRun
from etesian.runtime.other_dags import get_last_dagrun
from etesian.shims.refused import DagModel, DagTag, clear_task_instances
from etesian.taskflow.decorators import dag

__all__ = [
    "DAG",
    "DagContext",
    "DagModel",
    "DagRun",
    "DagStateChangeCallback",
    "DagTag",
    "ScheduleArg",
    "clear_task_instances",
    "dag",
    "get_last_dagrun",
]
