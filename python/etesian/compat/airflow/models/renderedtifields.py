from etesian.runtime.rendered_fields import RenderedTaskInstanceFields

__all__ = ["RenderedTaskInstanceFields"]
