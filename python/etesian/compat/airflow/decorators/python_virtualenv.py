from etesian.authoring.decorators import virtualenv_task

__all__ = ["virtualenv_task"]
