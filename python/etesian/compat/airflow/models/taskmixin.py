from etesian.authoring.node import DAGNode, DependencyMixin

__all__ = ["DAGNode", "DependencyMixin"]
