from etesian.utils.module_loading import DeprecatedImportWarning, add_deprecated_classes

__all__ = ["DeprecatedImportWarning", "add_deprecated_classes"]
