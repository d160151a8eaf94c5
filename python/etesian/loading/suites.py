"""Airflow's ways of finding DAGs, which suites and scripts borrow from its command line and its DAG processor."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from etesian.authoring.dag import DAG
from etesian.config import settings
from etesian.exceptions import AirflowException
from etesian.loading.dag_bag import DagBag, list_py_file_paths


class BundleDagBag(DagBag):
    """Its files can import what is in the bundle's folder."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not (bundle_path := kwargs.get("bundle_path")):
            raise ValueError("a BundleDagBag needs a bundle_path")
        if os.fspath(bundle_path) not in sys.path:
            sys.path.append(os.fspath(bundle_path))
        super().__init__(*args, **kwargs)


class DagBundlesManager:
    def sync_bundles_to_db(self, session: Any = None) -> None:
        """Suites call this before `dag.test()`. The only bundle is the dags folder, which needs no row."""


def sync_bag_to_db(dagbag: DagBag, bundle_name: str, bundle_version: str | None, session: Any = None) -> None:
    dagbag.sync_to_db()


def find_dag_file_paths(directory: str | os.PathLike[str], safe_mode: bool) -> list[str]:
    return list_py_file_paths(directory, safe_mode)


def process_subdir(subdir: str | None) -> str | None:
    folder = settings.text("core", "dags_folder") or ""
    return subdir and os.path.abspath(os.path.expanduser(subdir.replace("DAGS_FOLDER", folder)))


def get_dag(subdir: str | None, dag_id: str, from_db: bool = False) -> DAG:
    """From that file or folder, or else from the dags folder."""
    for folder in dict.fromkeys((process_subdir(subdir), None)):
        if dag := DagBag(folder).get_dag(dag_id):
            return dag
    raise AirflowException(f"there is no DAG {dag_id!r}, or its file does not load")


def get_dags(subdir: str | None, dag_id: str, use_regex: bool = False) -> list[DAG]:
    if not use_regex:
        return [get_dag(subdir, dag_id)]
    if found := [dag for name, dag in DagBag(process_subdir(subdir)).dags.items() if re.search(dag_id, name)]:
        return found
    raise AirflowException(f"no DAG's id matches {dag_id!r}")
