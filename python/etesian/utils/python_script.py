"""A task's function as a program of its own, for another interpreter or a container."""

from __future__ import annotations

import ast
import inspect
import io
from collections.abc import Callable, Mapping
from typing import Any

# Its arguments are the files that hold the call, the result, the string arguments and the error.
_SCRIPT = """\
from __future__ import annotations
import sys
import {pickling_library} as _serializer

if {string_args_global!r}:
    with open(sys.argv[3]) as _file:
        virtualenv_string_args = [_line.strip() for _line in _file]

{python_callable_source}

_call = {{"args": [], "kwargs": {{}}}}
if {has_arguments!r}:
    with open(sys.argv[1], "rb") as _file:
        _call = _serializer.load(_file)
try:
    _result = {python_callable}(*_call["args"], **_call["kwargs"])
except Exception as _error:
    with open(sys.argv[4], "w") as _file:
        _file.write(str(_error))
    raise
with open(sys.argv[2], "wb") as _file:
    if _result is not None:
        _serializer.dump(_result, _file)
"""


def source_of(function: Callable[..., Any]) -> str:
    """The function without its decorators."""
    # Dedenting would change multi-line strings, so a nested function is parsed inside a block.
    source = inspect.getsource(function)
    tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    definition.decorator_list = []
    return ast.unparse(definition)


def remove_task_decorator(python_source: str, task_decorator_name: str) -> str:
    """The rest of the text stays as it is."""
    ours = (task_decorator_name.removeprefix("@"), "setup", "teardown", "task.skip_if", "task.run_if")
    decorators = (each for node in ast.parse(python_source).body for each in getattr(node, "decorator_list", ()))
    removed = [each for each in decorators if ast.unparse(each).split("(")[0] in ours]
    dropped = {number for each in removed for number in range(each.lineno, each.end_lineno + 1)}
    return "".join(line for number, line in enumerate(io.StringIO(python_source), 1) if number not in dropped)


def write_python_script(
    jinja_context: Mapping[str, Any], filename: str, render_template_as_native_obj: bool = False
) -> None:
    """What `@task.docker` sends into its container."""
    has_arguments = bool(jinja_context.get("op_args") or jinja_context.get("op_kwargs"))
    with open(filename, "w", encoding="utf-8") as file:
        file.write(_SCRIPT.format_map({"string_args_global": False, **jinja_context, "has_arguments": has_arguments}))
