from etesian.shims.system import uncompress_file

__all__ = ["uncompress_file"]
