from etesian.utils.refused import ParseImportError

__all__ = ["ParseImportError"]
