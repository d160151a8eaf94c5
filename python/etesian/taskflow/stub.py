"""`@task.stub`, which loads and then fails with the reason."""

from etesian.operators.unrunnable import Unrunnable
from etesian.taskflow.decorated import DecoratedOperator


class _StubOperator(Unrunnable, DecoratedOperator):
    custom_operator_name = "@task.stub"
    _refusal = ("@task.stub is not supported", "write the task in Python or C++, or start its program with @task.bash")
