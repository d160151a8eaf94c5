from etesian.utils.python_script import write_python_script

__all__ = ["write_python_script"]
