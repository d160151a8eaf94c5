from etesian.authoring.decorators import external_python_task

__all__ = ["external_python_task"]
