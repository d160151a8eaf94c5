"""Tasks that call a function in another Python. Only the function's own source goes there, so it must stand alone."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib
import inspect
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from etesian import dialect
from etesian.config.configuration import conf
from etesian.exceptions import AirflowException, AirflowSkipException
from etesian.hooks.package_index import PackageIndexHook
from etesian.hooks.subprocess import SubprocessHook, SubprocessResult, command_files
from etesian.operators.bash import exit_codes
from etesian.operators.branch import BaseBranchOperator, Choice
from etesian.operators.python import PythonOperator
from etesian.utils.python_script import source_of

_SERIALIZERS = ("pickle", "cloudpickle", "dill")
# Every Python 3 that can still be installed reads it.
_PICKLE_PROTOCOL = 4

_SCRIPT = f"""
import __future__, importlib, sys
serializer, folder = importlib.import_module(sys.argv[1]), sys.argv[2]
with open(folder + "/call", "rb") as file:
    source, filename, name, args, kwargs, string_args = serializer.load(file)
scope = {{"__name__": "__main__", "virtualenv_string_args": string_args}}
exec(compile(source, filename, "exec", __future__.annotations.compiler_flag), scope)
result = scope[name](*args, **kwargs)
with open(folder + "/result", "wb") as file:
    serializer.dump(result, file, {_PICKLE_PROTOCOL})
"""


class _OtherPythonOperator(PythonOperator):
    # expect_airflow and expect_pendulum only decide on warnings in Airflow.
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
        if self.serializer not in _SERIALIZERS:
            raise AirflowException(f"serializer must be one of {', '.join(_SERIALIZERS)}, not {serializer!r}")
        self.string_args = list(string_args or ())
        self.skip_on_exit_code = exit_codes(skip_on_exit_code)
        self.env_vars = env_vars
        self.inherit_env = inherit_env
        self._hook = SubprocessHook()
        self._dates: Collection[str] = ()

    def execute(self, context: Any) -> Any:
        """The function sees the context's plain values and `params`, but none of its live objects."""
        plain = {key: value for key, value in context.items() if isinstance(value, str | int | datetime | None)}
        self._dates = {key for key, value in plain.items() if isinstance(value, datetime)}
        portable: Any = plain | {"params": dict(context.get("params") or {})}
        return super().execute(portable)

    def execute_callable(self) -> Any:
        serializer = importlib.import_module(self.serializer)
        with self._interpreter() as python, command_files() as files:
            folder = files.enter_context(tempfile.TemporaryDirectory(prefix="etesian-call"))
            # Airflow passes them as the lines of a file, and strips each.
            strings = [line.strip() for line in io.StringIO("\n".join(map(str, self.string_args)), newline=None)]
            function = self.python_callable
            call = self.get_python_source(), f"<{function.__name__}>", function.__name__
            arguments = list(self.op_args), self._keywords_for(python), strings
            Path(folder, "call").write_bytes(serializer.dumps(call + arguments, _PICKLE_PROTOCOL))
            Path(folder, "script.py").write_text(_SCRIPT)
            ended = self._run([python, "-u", f"{folder}/script.py", self.serializer, folder], self._environment())
            if ended.exit_code in self.skip_on_exit_code:
                raise AirflowSkipException(f"the function exited with status {ended.exit_code}, which means skip")
            if ended.exit_code != 0:
                raise AirflowException(f"the function exited with status {ended.exit_code}: {ended.output}")
            result = Path(folder, "result")
            return serializer.loads(result.read_bytes()) if result.exists() else None

    def get_python_source(self) -> str:
        return source_of(self.python_callable)

    def on_kill(self) -> None:
        self._hook.send_sigterm()

    def _interpreter(self) -> contextlib.AbstractContextManager[str]:
        raise NotImplementedError

    def _keywords_for(self, python: str) -> dict[str, Any]:
        keywords = dict(self.op_kwargs)
        dates = [key for key in self._dates if isinstance(keywords.get(key), datetime)]
        probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pendulum'))"
        if dates and self._run([python, "-c", probe], self._environment()).exit_code != 0:
            keywords |= {key: datetime.fromtimestamp(keywords[key].timestamp(), timezone.utc) for key in dates}
        return keywords

    def _environment(self) -> dict[str, str]:
        environment = {**(os.environ if self.inherit_env else {}), **(self.env_vars or {})}
        folders = environment.get("PYTHONPATH"), conf.get("core", "dags_folder")
        return environment | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}

    def _run(self, command: list[str], environment: Mapping[str, str]) -> SubprocessResult:
        return self._hook.run_command(command, environment, cwd=os.getcwd())


class ExternalPythonOperator(_OtherPythonOperator):
    """Uses an interpreter that exists already."""

    template_fields: Sequence[str] = (*PythonOperator.template_fields, "python")

    def __init__(self, *, python: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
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
        folder = cache / f"venv-{hashlib.sha256(repr((recipe, self.index_urls)).encode()).hexdigest()[:16]}"
        cache.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "complete").exists():
                shutil.rmtree(folder, ignore_errors=True)
                self._build(folder)
                (folder / "complete").touch()
        return str(folder / "bin/python")

    def _build(self, folder: Path) -> str:
        return prepare_virtualenv(
            folder,
            self._python(),
            self.system_site_packages,
            self._requirements(),
            pip_install_options=self.pip_install_options,
            index_urls=self.index_urls,
            hook=self._hook,
        )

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


def prepare_virtualenv(
    venv_directory: str | Path,
    python_bin: str,
    system_site_packages: bool,
    requirements: Sequence[str] | None = None,
    requirements_file_path: str | None = None,
    pip_install_options: Sequence[str] | None = None,
    index_urls: Collection[str] | None = None,
    hook: SubprocessHook | None = None,
) -> str:
    """Returns the new interpreter."""
    # An index's address may hold a password, so it stays off the logged command line.
    environment = dict(os.environ)
    if index_urls:
        first, *others = index_urls
        environment |= {"PIP_INDEX_URL": first, "PIP_EXTRA_INDEX_URL": " ".join(others)}
    elif index_urls is not None:
        environment["PIP_NO_INDEX"] = "1"

    def step(doing: str, *command: str) -> None:
        ended = (hook or SubprocessHook()).run_command(command, environment, cwd=os.getcwd())
        if ended.exit_code != 0:
            raise AirflowException(f"{doing} failed: {ended.output}")

    python, listing = f"{venv_directory}/bin/python", requirements_file_path or f"{venv_directory}/requirements.txt"
    installs = bool(requirements or requirements_file_path)
    options = ["--system-site-packages"] * bool(system_site_packages) + ["--without-pip"] * (not installs)
    step("creating the virtualenv", python_bin, "-m", "venv", *options, str(venv_directory))
    if requirements and not requirements_file_path:
        Path(listing).write_text("\n".join(requirements), encoding="utf-8")
    if installs:
        step("installing the requirements", python, "-m", "pip", "install", *(pip_install_options or ()), "-r", listing)
    return python


def is_venv_installed() -> bool:
    """Airflow 2 needed the `virtualenv` package. We use `venv`, which comes with Python."""
    return True
