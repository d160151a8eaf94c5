from etesian.utils.module_loading import import_string

__all__ = ["import_string"]
