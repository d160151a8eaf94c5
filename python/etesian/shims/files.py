"""The helpers of `airflow.utils.file` and `airflow.utils.code_utils`."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from etesian.authoring.user_code import module_name

ZIP_REGEX = re.compile(r"((.*\.zip)/)?(.*)")
COMMENT_PATTERN = re.compile(r"\s*#.*")


def _archive_of(path: Any) -> tuple[str, str] | None:
    """For `a.zip/b.py`, the archive and the name in it."""
    stem, mark, inner = str(path).rpartition(".zip/")
    return (f"{stem}.zip", inner) if mark and zipfile.is_zipfile(f"{stem}.zip") else None


def correct_maybe_zipped(fileloc: Any) -> Any:
    return parts[0] if (parts := _archive_of(fileloc)) else fileloc


def open_maybe_zipped(fileloc: str, mode: Any = "r") -> Any:
    if parts := _archive_of(fileloc):
        return io.TextIOWrapper(zipfile.ZipFile(parts[0], mode).open(parts[1]))
    return open(fileloc, mode)


def might_contain_dag(file_path: str, safe_mode: bool, zip_file: zipfile.ZipFile | None = None) -> bool:
    return not safe_mode or might_contain_dag_via_default_heuristic(file_path, zip_file)


def might_contain_dag_via_default_heuristic(file_path: str, zip_file: zipfile.ZipFile | None = None) -> bool:
    if not zip_file and zipfile.is_zipfile(file_path):
        return True
    text = (zip_file.read(file_path) if zip_file else Path(file_path).read_bytes()).lower()
    return b"airflow" in text and (b"dag" in text or b"asset" in text)


def get_unique_dag_module_name(file_path: str) -> str:
    """The name under which that file is imported."""
    if not isinstance(file_path, str):
        raise ValueError(f"the path has to be a string, not {type(file_path).__name__}")
    return module_name(file_path)


def iter_airflow_imports(file_path: str) -> Iterator[str]:
    """Those at the top level. A file that cannot be read or parsed has none."""
    statements: list[ast.stmt] = []
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        statements = ast.parse(Path(file_path).read_bytes()).body
    for each in statements:
        names = [alias.name for alias in each.names] if isinstance(each, ast.Import) else [getattr(each, "module", "")]
        yield from (name for name in names if name and name.startswith("airflow."))


def get_python_source(x: Any) -> str | None:
    if x is None or isinstance(x, str):
        return x
    for candidate in (x.func if isinstance(x, functools.partial) else x, type(x).__call__):
        with contextlib.suppress(TypeError):
            return inspect.getsource(candidate)
    return f"No source code available for {type(x)}"


def prepare_code_snippet(file_path: str, line_no: int, context_lines_count: int = 5) -> str:
    """The numbered lines around one, which is marked."""
    lines = enumerate(Path(file_path).read_text().splitlines(), 1)
    near = ((number, line) for number, line in lines if abs(number - line_no) <= context_lines_count)
    return "\n".join(f"{'>' if number == line_no else ' '}{number:3} | {line}" for number, line in near)
