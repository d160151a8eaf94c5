from etesian.operators.environments import prepare_virtualenv
from etesian.utils.python_script import write_python_script

__all__ = ["prepare_virtualenv", "write_python_script"]
