from etesian.utils.module_loading import import_string, iter_namespace, qualname

__all__ = ["import_string", "iter_namespace", "qualname"]
