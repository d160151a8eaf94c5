"""Where Airflow gives a listener a DAG that it has read back from its database, etesian gives the DAG itself."""

from etesian.authoring.dag import DAG as SerializedDAG
from etesian.authoring.operator import BaseOperator as SerializedBaseOperator

__all__ = ["SerializedBaseOperator", "SerializedDAG"]
