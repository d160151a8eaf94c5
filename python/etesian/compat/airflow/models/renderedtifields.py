from etesian.shims.refused import RenderedTaskInstanceFields

__all__ = ["RenderedTaskInstanceFields"]
