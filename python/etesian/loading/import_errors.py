"""Describes what a DAG file raised, in terms of the user's own files."""

from __future__ import annotations

import os
import traceback

import etesian
from etesian.authoring.errors import DagError, Diagnostic, Place, diagnostic

_OWN_FOLDER = os.path.dirname(etesian.__file__) + os.sep
_ENCODING_WORDS = ("null bytes", "can't decode", "Non-UTF-8")


def describe(error: BaseException, fallback: Place, users_folders: tuple[str, ...]) -> Diagnostic:
    """The place is the innermost line in one of the user's folders, or else `fallback`."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_OWN_FOLDER, "<frozen "))]
    own_lines = [
        Place(each.filename, each.lineno or 0) for each in report.stack if _is_in(each.filename, users_folders)
    ]
    place = own_lines[-1] if own_lines else fallback
    detail = "".join(report.format()) if report.stack else ""
    if isinstance(error, DagError):
        return diagnostic(error.place or place, str(error), error.fix, detail, error.code)
    if isinstance(error, SystemExit):
        fix = 'remove the call, or put it under `if __name__ == "__main__":`'
        return diagnostic(place, f"the file exited while it was imported, with {error!r}", fix, detail)
    message = str(error)
    if isinstance(error, SyntaxError):
        message = error.msg
        if error.filename and _is_in(error.filename, users_folders):
            place, detail = Place(error.filename, error.lineno or 1), "".join(report.format())
    cause = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return diagnostic(place, cause, _fix_for(error), detail)


def _is_in(file: str, folders: tuple[str, ...]) -> bool:
    """A virtualenv inside the folder is not the user's code."""
    return any(file.startswith(folder) and "site-packages/" not in file.removeprefix(folder) for folder in folders)


def _fix_for(error: BaseException) -> str:
    if isinstance(error, (SyntaxError, ValueError)) and any(words in str(error) for words in _ENCODING_WORDS):
        return "save the file as UTF-8"
    if isinstance(error, ModuleNotFoundError) and error.name:
        from etesian.utils.old_paths import install_hint

        if error.name.partition(".")[0] == "airflow":
            return install_hint(error.name) or ""
        return f"install {error.name!r} beside etesian, or put it in the dags or plugins folder"
    return ""
