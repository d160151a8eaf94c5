"""What loader scripts call: dag-factory's functions, with the arguments of its versions 0.x and 1.x."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any

from etesian.authoring.dag import DAG
from etesian.authoring.errors import DagError
from etesian.authoring.scope import DagContext
from etesian.client import engine
from etesian.config import settings
from etesian.yaml_dags import loading

PathArgument = str | os.PathLike[str]

_log = logging.getLogger(__name__)


class DagFactory:
    """The DAGs of one YAML file, or of one dict of the same shape."""

    def __init__(
        self,
        config_filepath: PathArgument | None = None,
        config: dict[str, Any] | None = None,
        default_args_config_path: PathArgument | None = None,
        default_args_config_dict: dict[str, Any] | None = None,
        *,
        config_dict: dict[str, Any] | None = None,
        defaults_config_path: PathArgument | None = None,
        defaults_config_dict: dict[str, Any] | None = None,
    ) -> None:
        self._document = config or config_dict
        if bool(config_filepath) == bool(self._document):
            raise DagError("give either the path of a YAML file or a dict of DAGs")
        if config_filepath and not os.path.isabs(config_filepath):
            raise DagError(f"config_filepath has to be absolute, not {os.fspath(config_filepath)!r}")
        self._file = os.path.normpath(config_filepath) if config_filepath else None
        root = default_args_config_path or defaults_config_path
        self._defaults_root = os.path.abspath(root) if root else None
        self._defaults = default_args_config_dict or defaults_config_dict

    def build_dags(self) -> dict[str, DAG]:
        """A DAG that has a fault is left out, and becomes an import error."""
        source = loading.load_for_script(self._file, self._document, self._defaults_root, self._defaults)
        if source is None:
            return {}
        if not DagContext.importing:
            causes = [error["cause"] for error in source.errors] + [str(error) for _, error in source.failures]
            for cause in causes:
                _log.error("A DAG of %s cannot be built: %s", self._file or "the dict", cause)
        return {built.dag.dag_id: built.dag for built in source.built}

    @staticmethod
    def register_dags(dags: dict[str, DAG], globals: dict[str, Any]) -> None:
        globals.update(dags)

    def generate_dags(self, globals: dict[str, Any]) -> None:
        globals.update(self.build_dags())

    _generate_dags = generate_dags

    def clean_dags(self, globals: dict[str, Any]) -> None:
        """There is nothing to clean: each load starts with no DAGs."""


def load_yaml_dags(
    globals_dict: dict[str, Any],
    dags_folder: PathArgument | None = None,
    config_filepath: PathArgument | None = None,
    defaults_config_path: PathArgument | None = None,
    config_dict: dict[str, Any] | None = None,
    defaults_config_dict: dict[str, Any] | None = None,
    suffix: Sequence[str] | None = None,
    default_args_config_path: PathArgument | None = None,
) -> None:
    """Adds to `globals_dict` the DAGs of a file, or else of a dict, or else of every file in a folder."""
    root = defaults_config_path or default_args_config_path
    if config_dict and not config_filepath:
        DagFactory(None, config_dict, root, defaults_config_dict).generate_dags(globals_dict)
        return
    folder = os.path.abspath(dags_folder or settings.text("core", "dags_folder") or ".")
    suffixes = loading.SUFFIXES if suffix is None else (suffix,) if isinstance(suffix, str) else tuple(suffix)
    for file in [config_filepath] if config_filepath else _files_in(folder, suffixes):
        DagFactory(file, None, root, defaults_config_dict).generate_dags(globals_dict)


def _files_in(folder: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    if wanted := loading.wanted_file():
        for resolve in (os.path.abspath, os.path.realpath):
            inside = os.path.relpath(resolve(wanted), resolve(folder))
            if wanted.endswith(suffixes) and not inside.startswith("../"):
                yield os.path.join(folder, inside)
                return
    found: list[str] = engine.request("dag_files", folder=folder, safe_mode=True)
    yield from (file for file in found if file.endswith(loading.SUFFIXES) and file.endswith(suffixes))
    # The engine knows only YAML's own extensions.
    if others := tuple(suffix for suffix in suffixes if not suffix.endswith(("yml", "yaml"))):
        for parent, _, names in sorted(os.walk(folder)):
            yield from (os.path.join(parent, name) for name in sorted(names) if name.endswith(others))
