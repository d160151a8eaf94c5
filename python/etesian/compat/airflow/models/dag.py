from etesian.authoring.dag import DAG, DagStateChangeCallback, ScheduleArg
from etesian.authoring.scope import DagContext
from etesian.runtime.changes import clear_task_instances
from etesian.runtime.dag_model import DagModel, DagTag
from etesian.runtime.dag_run import DagRun
from etesian.runtime.other_dags import get_last_dagrun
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
