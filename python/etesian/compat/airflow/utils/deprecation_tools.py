from etesian.shims.small_utils import DeprecatedImportWarning
from etesian.utils.module_loading import add_deprecated_classes

__all__ = ["DeprecatedImportWarning", "add_deprecated_classes"]
