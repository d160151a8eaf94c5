from etesian.utils.module_loading import add_deprecated_classes

__all__ = ["add_deprecated_classes"]
