from etesian.values.fields import ResolveMixin

__all__ = ["ResolveMixin"]
