from etesian.taskflow.decorators import run_if, skip_if

__all__ = ["run_if", "skip_if"]
