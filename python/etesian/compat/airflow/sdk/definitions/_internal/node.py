from etesian.authoring.node import DAGNode

__all__ = ["DAGNode"]
