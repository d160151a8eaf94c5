from etesian.utils.system import uncompress_file

__all__ = ["uncompress_file"]
