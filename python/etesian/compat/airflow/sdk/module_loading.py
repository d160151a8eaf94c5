from etesian.utils.module_loading import import_string, is_valid_dotpath, iter_namespace, qualname

__all__ = ["import_string", "is_valid_dotpath", "iter_namespace", "qualname"]
