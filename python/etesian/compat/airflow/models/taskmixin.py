from etesian.authoring.node import DAGNode, DependencyMixin
from etesian.authoring.node import DependencyMixin as TaskMixin

__all__ = ["DAGNode", "DependencyMixin", "TaskMixin"]
