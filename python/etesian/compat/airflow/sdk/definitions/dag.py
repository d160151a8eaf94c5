from etesian.authoring.dag import DAG, DagStateChangeCallback
from etesian.authoring.decorators import dag

__all__ = ["DAG", "DagStateChangeCallback", "dag"]
