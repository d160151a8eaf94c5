"""Tasks whose work is a coroutine. Unlike a trigger, it runs in the task's own process and holds its slot."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from etesian.authoring.operator import BaseOperator


class BaseAsyncOperator(BaseOperator):
    """Subclasses define `async def aexecute(context)`."""

    @property
    def is_async(self) -> bool:
        return True

    async def aexecute(self, context: Any) -> Any:
        raise NotImplementedError(f"{self.task_type} has no aexecute(self, context) method")

    def execute(self, context: Any) -> Any:
        import asyncio

        limit = self.execution_timeout.total_seconds() if self.execution_timeout else None
        return asyncio.run(asyncio.wait_for(self.aexecute(context), limit))


def is_async_callable(func: Any) -> bool:
    """Whether calling it gives a coroutine, seen through `@task`, `functools.partial` and `functools.wraps`."""
    func = inspect.unwrap(func)
    if isinstance(func, functools.partial):
        return is_async_callable(func.func)
    return callable(func) and any(map(inspect.iscoroutinefunction, (func, inspect.unwrap(type(func).__call__))))
