"""The `folder` fixture: a private dags folder whose files are imported into the test's own process."""

import os
import sys
import textwrap

import pytest


class Folder:
    def __init__(self, home):
        self.home = home
        self.path = home / "dags"
        self.path.mkdir(parents=True)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    def load(self, text, name="subject.py"):
        """Saves and imports a file. The result has `dags`, `errors`, `warnings` and `documents()`."""
        from etesian.loading.importing import import_dag_file

        return import_dag_file(self.write(name, text), self.path)

    def document(self, text, name="subject.py"):
        """The document of the one DAG in a file that loads."""
        imported = self.load(text, name)
        documents = imported.documents()
        assert imported.errors == []
        (document,) = documents
        return document

    def error(self, text, name="subject.py"):
        """The one error of a file that gives no DAG."""
        imported = self.load(text, name)
        assert imported.documents() == []
        (error,) = imported.errors
        return error


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Folder(tmp_path)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
