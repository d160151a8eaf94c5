"""The DAGs of a folder, imported into this process, as a team's tests want them."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from etesian.authoring.dag import DAG
from etesian.authoring.errors import Diagnostic, diagnostic
from etesian.authoring.validation import validate
from etesian.client import engine
from etesian.config import settings
from etesian.config.configuration import airflow_home
from etesian.exceptions import AirflowDagDuplicatedIdException, AirflowTimetableInvalid
from etesian.loading.importing import import_dag_file
from etesian.utils.logging_mixin import LoggingMixin

PathArgument = str | os.PathLike[str]


def list_py_file_paths(
    directory: PathArgument, safe_mode: bool | None = None, include_examples: bool | None = None
) -> list[str]:
    """The files that may hold DAGs, less those that are ignored. There are no examples to include."""
    if safe_mode is None:
        safe_mode = settings.flag("core", "dag_discovery_safe_mode", True)
    return list(engine.request("dag_files", folder=os.path.abspath(os.path.expanduser(directory)), safe_mode=safe_mode))


class FileLoadStat(NamedTuple):
    file: str
    duration: timedelta
    dag_num: int
    task_num: int
    dags: str
    warning_num: int


class DagBag(LoggingMixin):
    """`dags` holds the DAGs by id, and `import_errors` the text of each faulty file's errors by its path.

    `include_examples` adds nothing, since etesian installs no example DAGs.
    """

    def __init__(
        self,
        dag_folder: PathArgument | None = None,
        include_examples: bool = False,
        safe_mode: bool | None = None,
        read_dags_from_db: bool = False,
        store_serialized_dags: bool = False,
        load_op_links: bool = True,
        collect_dags: bool = True,
        bundle_path: PathArgument | None = None,
        bundle_name: str | None = None,
    ) -> None:
        self.bundle_path, self.bundle_name = bundle_path, bundle_name
        self.dag_folder = os.fspath(dag_folder or _dags_folder())
        self.dags: dict[str, DAG] = {}
        self.import_errors: dict[str, str] = {}
        self.captured_warnings: dict[str, tuple[str, ...]] = {}
        self.dagbag_stats: list[FileLoadStat] = []
        # The stored DAGs are those of the dags folder, so reading them from the database is reading that.
        if collect_dags:
            self.collect_dags(safe_mode=safe_mode)

    def __len__(self) -> int:
        return len(self.dags)

    def __bool__(self) -> bool:
        return True

    @property
    def dag_ids(self) -> list[str]:
        return list(self.dags)

    def size(self) -> int:
        return len(self.dags)

    def get_dag(self, dag_id: str, session: object = None) -> DAG | None:
        return self.dags.get(dag_id)

    def collect_dags(
        self,
        dag_folder: PathArgument | None = None,
        only_if_updated: bool = True,
        include_examples: bool = False,
        safe_mode: bool | None = None,
    ) -> None:
        folder = os.path.abspath(os.path.expanduser(dag_folder or self.dag_folder))
        for file in list_py_file_paths(folder, safe_mode):
            began = time.perf_counter()
            dags = self.process_file(file)
            took = timedelta(seconds=time.perf_counter() - began)
            ids, tasks = [dag.dag_id for dag in dags], sum(dag.task_count for dag in dags)
            warnings = len(self.captured_warnings.get(file, ()))
            self.dagbag_stats.append(FileLoadStat(file.removeprefix(folder), took, len(ids), tasks, str(ids), warnings))

    def process_file(self, filepath: PathArgument, only_if_updated: bool = True, safe_mode: bool = True) -> list[DAG]:
        """Imports one file, and returns the DAGs that it added."""
        file = os.path.abspath(filepath)
        imported = import_dag_file(file, self._import_root(file))
        for document in imported.documents():
            dag = imported.dags[document["dag_id"]]
            for cause in self._objections(dag):
                imported.errors.append(diagnostic(dag._defined_at, cause))
                imported.dags.pop(dag.dag_id, None)
        self.dags.update(imported.dags)
        self.import_errors.pop(file, None)
        if imported.errors:
            self.import_errors[file] = "\n".join(map(_as_text, imported.errors))
        if imported.warnings:
            self.captured_warnings[file] = tuple(map(_as_text, imported.warnings))
        return list(imported.dags.values())

    def bag_dag(self, dag: DAG, root_dag: DAG | None = None) -> None:
        """Adds a DAG made elsewhere, or raises its fault."""
        validate(dag)
        self._check_id(dag)
        self.dags[dag.dag_id] = dag

    def collect_dags_from_db(self) -> None:
        self.collect_dags(_dags_folder())

    def sync_to_db(self, *args: object, **kwargs: object) -> None:
        """Suites call this so that a DAG can be run. `dag.test()` stores its DAG itself, and `ti.run()` needs none."""

    def dagbag_report(self) -> str:
        return "\n".join(f"{stat.file}: {stat.dags} in {stat.duration}" for stat in self.dagbag_stats)

    def _import_root(self, file: str) -> str:
        """Helpers are imported from the dags folder if the file is in it, and else from this bag's folder."""
        if file.startswith(os.path.join(_dags_folder(), "")):
            return _dags_folder()
        return self.dag_folder if os.path.isdir(self.dag_folder) else os.path.dirname(file)

    def _check_id(self, dag: DAG) -> None:
        if (holder := self.dags.get(dag.dag_id)) and holder.fileloc != dag.fileloc:
            raise AirflowDagDuplicatedIdException(dag.dag_id, dag.fileloc, holder.fileloc)

    def _objections(self, dag: DAG) -> Iterator[str]:
        """What the engine would find: an id that is taken, or a schedule that it cannot read."""
        try:
            self._check_id(dag)
            if dag.timetable.can_be_scheduled:
                dag.timetable.validate()
        except (AirflowDagDuplicatedIdException, AirflowTimetableInvalid, engine.EngineError) as error:
            yield str(error)


def _dags_folder() -> str:
    return os.path.abspath(settings.text("core", "dags_folder") or os.path.join(airflow_home(), "dags"))


def _as_text(fault: Diagnostic) -> str:
    fix = fault["fix"] and f"  fix: {fault['fix']}"
    return "\n".join(filter(None, (f"{fault['file']}:{fault['line']}: {fault['cause']}", fix, fault["detail"])))
