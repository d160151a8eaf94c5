from etesian.operators.environments import prepare_virtualenv
from etesian.utils.python_script import remove_task_decorator, write_python_script

__all__ = ["prepare_virtualenv", "remove_task_decorator", "write_python_script"]
