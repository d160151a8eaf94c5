from etesian.authoring.node import DependencyMixin
from etesian.values.fields import ResolveMixin

__all__ = ["DependencyMixin", "ResolveMixin"]
