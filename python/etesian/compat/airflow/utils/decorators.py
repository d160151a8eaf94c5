from etesian.authoring.defaults import apply_defaults
from etesian.utils.python_script import remove_task_decorator

__all__ = ["apply_defaults", "remove_task_decorator"]
