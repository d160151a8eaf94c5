"""`doc_md`, which is Markdown or the name of a file of it."""

from __future__ import annotations

import os
from typing import Any


def markdown(doc_md: Any, folder: str) -> Any:
    if isinstance(doc_md, str) and doc_md.endswith(".md") and os.path.isfile(path := os.path.join(folder, doc_md)):
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    return doc_md
