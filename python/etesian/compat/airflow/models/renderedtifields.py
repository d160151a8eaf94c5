from etesian.utils.refused import RenderedTaskInstanceFields

__all__ = ["RenderedTaskInstanceFields"]
