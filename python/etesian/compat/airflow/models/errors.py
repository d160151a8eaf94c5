from etesian.shims.refused import ParseImportError

__all__ = ["ParseImportError"]
