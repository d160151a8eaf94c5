"""Tasks that call a function in another Python. Only the function's own source goes there, so it must stand alone."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import inspect
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from etesian import dialect
from etesian.config.configuration import conf
from etesian.exceptions import AirflowException, AirflowSkipException, DeserializingResultError
from etesian.hooks.package_index import PackageIndexHook
from etesian.hooks.subprocess import SubprocessHook, command_files
from etesian.operators.bash import exit_codes
from etesian.operators.branch import BaseBranchOperator, Choice
from etesian.operators.environments import prepare_virtualenv
from etesian.operators.python import PythonOperator
from etesian.runtime.variable import Variable
from etesian.utils.picklers import PICKLERS
from etesian.utils.python_script import source_of
from etesian.utils.types import NOTSET


def _names(text: str) -> set[str]:
    return set(text.split())


class _OtherPythonOperator(PythonOperator):
    BASE_SERIALIZABLE_CONTEXT_KEYS = _names(
        """ds ds_nodash ts ts_nodash ts_nodash_with_tz run_id task_instance_key_str test_mode inlets outlets
        expanded_ti_count task_reschedule_count partition_key next_ds next_ds_nodash prev_ds prev_ds_nodash
        map_index_template tomorrow_ds tomorrow_ds_nodash yesterday_ds yesterday_ds_nodash"""
    )
    PENDULUM_SERIALIZABLE_CONTEXT_KEYS = _names(
        """logical_date data_interval_start data_interval_end partition_date prev_start_date_success
        prev_end_date_success prev_data_interval_start_success prev_data_interval_end_success execution_date
        next_execution_date prev_execution_date prev_execution_date_success"""
    )
    AIRFLOW_SERIALIZABLE_CONTEXT_KEYS = _names(
        "dag dag_run task params macros conf triggering_asset_events triggering_dataset_events"
    )

    # expect_pendulum only decides on a warning in Airflow.
    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        serializer: str | None = None,
        string_args: Iterable[Any] | None = None,
        skip_on_exit_code: int | Container[int] | None = None,
        env_vars: Mapping[str, str] | None = None,
        inherit_env: bool = True,
        expect_airflow: bool = True,
        expect_pendulum: bool = False,
        use_dill: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(python_callable=python_callable, **kwargs)
        if not inspect.isfunction(python_callable) or python_callable.__name__ == "<lambda>":
            raise ValueError(f"python_callable of task {self.task_id!r} must be a function written with def")
        if inspect.isgeneratorfunction(python_callable):
            raise ValueError(f"python_callable of task {self.task_id!r} must not yield")
        if use_dill:
            dialect.note_removed_name("use_dill")
        self.serializer = serializer or ("dill" if use_dill else "pickle")
        if self.serializer not in PICKLERS:
            raise AirflowException(f"serializer must be one of {', '.join(PICKLERS)}, not {serializer!r}")
        self.string_args = list(string_args or ())
        self.skip_on_exit_code = exit_codes(skip_on_exit_code)
        self.env_vars = env_vars
        self.inherit_env = inherit_env
        self.expect_airflow = expect_airflow
        self._hook = SubprocessHook()
        self._objects: dict[str, Any] = {}

    @property
    def is_async(self) -> bool:
        """A coroutine is awaited in the other Python."""
        return False

    def execute(self, context: Any) -> Any:
        """As in Airflow, the function does not get `ti`, `var`, `conn` or the other ways to the engine."""
        names = self.BASE_SERIALIZABLE_CONTEXT_KEYS | self.PENDULUM_SERIALIZABLE_CONTEXT_KEYS
        of_airflow = self.AIRFLOW_SERIALIZABLE_CONTEXT_KEYS if self._has_airflow() else set()
        given: Any = {name: context[name] for name in context if name in names or name in of_airflow}
        given["params"] = dict(context.get("params") or {})
        with_assets = {name for name in ("inlets", "outlets") if given.get(name)}
        self._objects = {name: given[name] for name in (of_airflow | with_assets) & given.keys() - {"params"}}
        return super().execute(given)

    def execute_callable(self) -> Any:
        from etesian.utils import other_python

        call = self._pickled_call()
        with self._interpreter() as python, command_files() as files:
            folder = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="etesian-call")))
            (folder / "call").write_bytes(call)
            script = shutil.copy(other_python.__file__, folder / "script.py")
            command = [python, "-u", str(script), self.serializer, str(folder)]
            ended = self._hook.run_command(command, self._environment(), cwd=os.getcwd())
            if ended.exit_code in self.skip_on_exit_code:
                raise AirflowSkipException(f"the function exited with status {ended.exit_code}, which means skip")
            if ended.exit_code != 0:
                if error := _read(folder / "error").decode():
                    raise AirflowException(f"the function exited with status {ended.exit_code}: {error}")
                from subprocess import CalledProcessError

                raise CalledProcessError(ended.exit_code, command, ended.output)
            result = _read(folder / "result")
        try:
            return other_python.loads(result, self.serializer) if result else None
        except ValueError as error:
            raise DeserializingResultError(f"the function's result cannot be read here: {error}") from error

    def _pickled_call(self) -> bytes:
        from etesian.operators import context_objects
        from etesian.utils import other_python

        # op_kwargs may have replaced a member of the context.
        objects = {name: value for name, value in self.op_kwargs.items() if self._objects.get(name, NOTSET) is value}
        keywords = {name: value for name, value in self.op_kwargs.items() if name not in objects}
        # Airflow passes them as the lines of a file, and strips each.
        strings = [line.strip() for line in io.StringIO("\n".join(map(str, self.string_args)), newline=None)]
        function = self.get_python_source(), self.python_callable.__name__
        call = *function, strings, context_objects.dumps(objects) if objects else None, list(self.op_args), keywords
        try:
            return other_python.dumps(call, self.serializer)
        except ImportError:
            raise
        except Exception as error:
            for name, value in keywords.items():
                try:
                    other_python.dumps(value, self.serializer)
                except Exception:
                    raise AirflowException(f"the argument {name!r} cannot be pickled: {error}") from error
            raise

    def get_python_source(self) -> str:
        return source_of(self.python_callable)

    def on_kill(self) -> None:
        self._hook.send_sigterm()

    def _interpreter(self) -> contextlib.AbstractContextManager[str]:
        raise NotImplementedError

    def _has_airflow(self) -> bool:
        return bool(self.expect_airflow)

    def _environment(self) -> dict[str, str]:
        environment = {**(os.environ if self.inherit_env else {}), **(self.env_vars or {})}
        folders = environment.get("PYTHONPATH"), conf.get("core", "dags_folder")
        return environment | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


class ExternalPythonOperator(_OtherPythonOperator):
    """Uses an interpreter that exists already."""

    template_fields: Sequence[str] = (*PythonOperator.template_fields, "python")

    def __init__(self, *, python: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not python:
            raise ValueError(f"task {self.task_id!r} needs python, the absolute path of an interpreter")
        self.python = python

    def _interpreter(self) -> contextlib.AbstractContextManager[str]:
        if not (os.path.isabs(self.python) and os.path.isfile(self.python)):
            raise ValueError(f"python must be the absolute path of an interpreter, and {self.python!r} is not")
        return contextlib.nullcontext(os.fspath(self.python))


class PythonVirtualenvOperator(_OtherPythonOperator):
    """Builds a virtualenv for the try, or keeps one under `venv_cache_path`."""

    template_fields: Sequence[str] = (
        *PythonOperator.template_fields,
        "requirements",
        "index_urls",
        "index_urls_from_connection_ids",
        "venv_cache_path",
    )
    template_ext: Sequence[str] = (".txt",)

    def __init__(
        self,
        *,
        requirements: str | Iterable[str] | None = None,
        python_version: str | None = None,
        system_site_packages: bool = True,
        pip_install_options: Sequence[str] | None = None,
        index_urls: str | Collection[str] | None = None,
        index_urls_from_connection_ids: str | Collection[str] | None = None,
        venv_cache_path: str | os.PathLike[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.requirements = [requirements] if isinstance(requirements, str) else list(requirements or ())
        self.python_version = python_version
        self.system_site_packages = system_site_packages
        self.pip_install_options = pip_install_options
        self.index_urls = [index_urls] if isinstance(index_urls, str) else index_urls
        conn_ids = index_urls_from_connection_ids
        self.index_urls_from_connection_ids = [conn_ids] if isinstance(conn_ids, str) else list(conn_ids or ())
        self.venv_cache_path = venv_cache_path

    def _has_airflow(self) -> bool:
        named = re.search(r"(?im)^\s*(apache[-_]airflow|etesian)(?![\w.-])", "\n".join(self._requirements()))
        return bool(self.system_site_packages or named)

    @contextlib.contextmanager
    def _interpreter(self) -> Iterator[str]:
        if self.index_urls_from_connection_ids:
            urls = (PackageIndexHook(each).get_connection_url() for each in self.index_urls_from_connection_ids)
            self.index_urls = [*(self.index_urls or ()), *urls]
        if self.venv_cache_path:
            yield self._cached(Path(self.venv_cache_path))
            return
        with command_files() as files:
            yield self._build(Path(files.enter_context(tempfile.TemporaryDirectory(prefix="etesian-venv"))))

    def _cached(self, cache: Path) -> str:
        recipe = self._requirements(), self._python(), self.system_site_packages, self.pip_install_options
        # Changing this Variable is how people have their virtualenvs built again.
        key = Variable.get("python_virtualenv_operator_cache_key", "")
        folder = cache / f"venv-{hashlib.sha256(repr((recipe, self.index_urls, key)).encode()).hexdigest()[:16]}"
        cache.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "complete").exists():
                shutil.rmtree(folder, ignore_errors=True)
                self._build(folder)
                (folder / "complete").touch()
        return str(folder / "bin/python")

    def _build(self, folder: Path) -> str:
        folder.mkdir(exist_ok=True)
        (listing := folder / "requirements.txt").write_text("\n".join(self._requirements()), encoding="utf-8")
        prepare_virtualenv(
            venv_directory=str(folder),
            python_bin=self._python(),
            system_site_packages=self.system_site_packages,
            requirements_file_path=str(listing),
            pip_install_options=self.pip_install_options,
            index_urls=self.index_urls,
        )
        return str(folder / "bin/python")

    def _python(self) -> str:
        return f"python{self.python_version}" if self.python_version else sys.executable

    def _requirements(self) -> list[str]:
        return sorted(map(str, self.requirements)) + [self.serializer] * (self.serializer != "pickle")


class BranchExternalPythonOperator(BaseBranchOperator, ExternalPythonOperator):
    def choose_branch(self, context: Any) -> Choice:
        choice: Choice = ExternalPythonOperator.execute(self, context)
        return choice


class BranchPythonVirtualenvOperator(BaseBranchOperator, PythonVirtualenvOperator):
    def choose_branch(self, context: Any) -> Choice:
        choice: Choice = PythonVirtualenvOperator.execute(self, context)
        return choice
