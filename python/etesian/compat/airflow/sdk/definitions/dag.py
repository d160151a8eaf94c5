from etesian.authoring.dag import DAG, DagStateChangeCallback
from etesian.taskflow.decorators import dag

__all__ = ["DAG", "DagStateChangeCallback", "dag"]
