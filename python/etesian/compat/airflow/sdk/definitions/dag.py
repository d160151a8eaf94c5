from etesian.authoring.decorators import dag

from etesian.authoring.dag import DAG, DagStateChangeCallback

__all__ = ["DAG", "DagStateChangeCallback", "dag"]
