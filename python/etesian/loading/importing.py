"""Imports one DAG file, and gives its DAGs or its faults."""

from __future__ import annotations

import contextlib
import importlib.machinery
import os
import posix
import sys
import zipimport
from collections.abc import Iterator
from typing import Any

import etesian
from etesian.authoring import signs, source_signs, validation
from etesian.authoring.dag import DAG
from etesian.authoring.errors import DagError, Diagnostic, DuplicateDagId, Place
from etesian.authoring.user_code import execute_module, module_name
from etesian.client import engine
from etesian.config import plugins, settings
from etesian.config.configuration import airflow_home
from etesian.dialect import Sign
from etesian.exceptions import AirflowClusterPolicySkipDag
from etesian.loading import cosmos
from etesian.loading.document import to_document
from etesian.loading.import_errors import describe
from etesian.loading.policies import apply_policies, load_policies, refuse_cpp_dags
from etesian.loading.priorities import settle_priorities


class ImportedFile:
    def __init__(self, path: str, dags_folder: str, dialect: int | None) -> None:
        self.dags: dict[str, DAG] = {}
        """Those that are valid, by id."""
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self._path = path
        self._dialect = dialect
        self._folders = [dags_folder, os.path.join(airflow_home(), "config"), plugins.folder()]
        self._places: dict[str, Place] = {}

    def documents(self) -> list[dict[str, Any]]:
        """A DAG that has no document is moved from `dags` to `errors`."""
        documents = []
        for dag_id, dag in list(self.dags.items()):
            del self.dags[dag_id]
            with self.reporting(dag._defined_at):
                documents.append(to_document(dag))
                self.dags[dag_id] = dag
        return documents

    @contextlib.contextmanager
    def reporting(self, place: Place) -> Iterator[None]:
        """Turns what the block raises into one of `errors`, placed here unless it has a better place."""
        try:
            yield
        except AirflowClusterPolicySkipDag:
            pass
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            folders = tuple(os.path.join(folder, "") for folder in (*self._folders, os.path.dirname(self._path)))
            fault = describe(error, place, folders)
            if fault["file"] != place.file and not (isinstance(error, DagError) and error.place):
                fault["cause"] += f" (while loading {place.file})"
            self.errors.append(fault)

    def _load(self) -> None:
        etesian.activate()
        sys.path.extend(folder for folder in dict.fromkeys(self._folders) if folder not in sys.path)
        with self.reporting(Place(self._path, 1)):
            variables = dict(posix.environ)
            cosmos.prepare(self._path, self._dialect)
            policies = load_policies()
            # As in Airflow, a test's own DagBag imports none.
            if engine.in_job():
                plugins.import_own()
            # The load of a C++ file imports this in its place.
            if self._path == os.devnull:
                refuse_cpp_dags(policies)
            if self._path.endswith((".yml", ".yaml")):
                from etesian.yaml_dags.loading import load_file

                load_file(self, self._path, policies, sets_variables=posix.environ != variables)
                return
            for file, loader in _modules_in(self._path):
                with self.reporting(Place(file, 1)):
                    module, dags = execute_module(file, loader)
                    if yaml_loading := sys.modules.get("etesian.yaml_dags.loading"):
                        dags = yaml_loading.admit_from_script(self, module, dags, policies)
                    file_signs = source_signs.signs_of(vars(module)) if dags and not self._dialect else []
                    for dag in dags:
                        with self.reporting(dag._defined_at):
                            self.admit(dag, file_signs, policies)

    def admit(self, dag: DAG, file_signs: list[Sign], policies: list[Any]) -> None:
        """Settles the DAG's dialect, applies the policies, and adds it to `dags`. Raises if it is not valid."""
        if first := self._places.get(dag.dag_id):
            # Neither is kept, since nothing says which was meant.
            self.dags.pop(dag.dag_id, None)
            cause = f"the DAG id {dag.dag_id!r} is already defined at {first.file}:{first.line}"
            raise DuplicateDagId(cause, "give each DAG an id of its own", dag._defined_at)
        self._places[dag.dag_id] = dag._defined_at
        dag.resolve_template_files()
        if self._dialect:
            dag.dialect = self._dialect
        else:
            self.warnings += signs.settle_dialect(dag, file_signs)
        self.warnings += apply_policies(policies, dag)
        self.warnings += settle_priorities(dag)
        validation.validate(dag)
        self.warnings += validation.warnings_for(dag)
        self.dags[dag.dag_id] = dag


def import_dag_file(
    path: str | os.PathLike[str], dags_folder: str | os.PathLike[str], dialect: int | None = None
) -> ImportedFile:
    """Never raises for a user's fault. `path` is a .py file, a .zip file or a module in one.

    A `dialect` is given to every DAG in place of the one that would be worked out.
    """
    imported = ImportedFile(os.path.abspath(path), os.path.abspath(dags_folder), dialect)
    imported._load()
    return imported


def _is_archive(path: str) -> bool:
    """As in Airflow, an archive may have any name but that of a module."""
    if path.endswith(".py") or not os.path.isfile(path):
        return False
    import zipfile

    return path.lower().endswith(".zip") or zipfile.is_zipfile(path)


def _modules_in(path: str) -> Iterator[tuple[str, Any]]:
    """Each file to execute, with the loader that reads it."""
    archive, member = (path, "") if os.path.isfile(path) else os.path.split(path)
    if not _is_archive(archive):
        yield path, importlib.machinery.SourceFileLoader(module_name(path), path)
        return
    import zipfile

    with zipfile.ZipFile(archive) as opened:
        names = [member] if member else sorted(name for name in opened.namelist() if name.endswith(".py"))
    if archive not in sys.path:
        sys.path.insert(1, archive)
    loader = zipimport.zipimporter(archive)
    safe_mode = settings.flag("core", "dag_discovery_safe_mode", True)
    # As in Airflow, modules below the top of an archive are only helpers.
    for file in (os.path.join(archive, name) for name in names if "/" not in name):
        source = loader.get_data(file).lower()
        if not safe_mode or (b"airflow" in source and b"dag" in source):
            yield file, loader
