from etesian.authoring.node import DependencyMixin
from etesian.authoring.values import ResolveMixin

__all__ = ["DependencyMixin", "ResolveMixin"]
