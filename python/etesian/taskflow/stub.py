"""`@task.stub`, which loads and then fails with the reason."""

import ast
from typing import Any

from etesian.operators.unrunnable import Unrunnable
from etesian.taskflow.decorated import DecoratedOperator


class _StubOperator(Unrunnable, DecoratedOperator):
    custom_operator_name = "@task.stub"
    _refusal = ("@task.stub is not supported", "write the task in Python or C++, or start its program with @task.bash")
    is_stub = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if getattr(self, "retry_policy", None) is not None:
            raise ValueError(f"the stub {self.task_id!r} runs no Python, so it cannot have a retry_policy")
        [function] = ast.parse(self.get_python_source()).body
        if not isinstance(function, ast.FunctionDef) or not all(map(_does_nothing, function.body)):
            raise ValueError(f"the function of the stub {self.task_id!r} must be empty: its code would never run")


def _does_nothing(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    is_note = isinstance(value, ast.Constant) and (value.value is ... or isinstance(value.value, str))
    return is_note or isinstance(statement, ast.Pass)
