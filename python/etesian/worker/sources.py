"""Tells users' own files from installed ones."""

from __future__ import annotations

import os
from importlib.machinery import SourceFileLoader
from types import CodeType

import etesian

OWN_FOLDER = os.path.dirname(etesian.COMPAT_FOLDER) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# The dags and plugins folders are users' own even if pip put them there.
user_folders: list[str] = []


def is_installed(path: str) -> bool:
    if path.startswith(OWN_FOLDER):
        return True
    # A virtualenv may well be inside the dags folder, so only what comes after that folder tells.
    rest = next((path[len(folder) - 1 :] for folder in user_folders if path.startswith(folder)), path)
    return rest.startswith(STANDARD_LIBRARY) or "/site-packages/" in rest or "/dist-packages/" in rest


def bypass_bytecode() -> None:
    """A `.pyc` is matched to its source by size and whole seconds, so a quick second save can go unnoticed."""
    cached_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        if is_installed(path):
            return cached_code(loader, fullname)
        return loader.source_to_code(loader.get_data(path), path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
