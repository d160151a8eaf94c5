"""A task that runs a Bash command or script."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import Any

from etesian import dialect
from etesian.authoring.operator import BaseOperator
from etesian.exceptions import AirflowException, AirflowSkipException
from etesian.hooks.subprocess import SubprocessHook, SubprocessResult, script_file, working_directory
from etesian.operators.native import is_optional_text, is_text, known_to_engine, runs_as_shipped
from etesian.runtime.context import Context, context_to_airflow_vars


def exit_codes(given: int | Container[int] | None) -> Container[int]:
    """The `skip_on_exit_code` argument as a container."""
    if isinstance(given, Container):
        return given
    return [] if given is None else [given]


def bash_program() -> str:
    """Bash as found on our own PATH, which a task's `env` may replace."""
    import shutil

    return shutil.which("bash") or "bash"


def _unprocessed(last_line: str) -> str:
    return last_line


@known_to_engine
class BashOperator(BaseOperator):
    """Its result is the last line of output. A `bash_command` ending in `.sh` or `.bash` names a template file."""

    template_fields: Sequence[str] = ("bash_command", "env", "cwd")
    template_fields_renderers = {"bash_command": "bash", "env": "json"}
    template_ext: Sequence[str] = (".sh", ".bash")
    ui_color = "#f0ede4"

    def __init__(
        self,
        *,
        bash_command: Any,
        env: dict[str, Any] | None = None,
        append_env: bool = False,
        output_encoding: str = "utf-8",
        skip_on_exit_code: int | Container[int] | None = 99,
        cwd: str | None = None,
        output_processor: Callable[[str], Any] = _unprocessed,
        skip_exit_code: int | None = None,
        xcom_push: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if skip_exit_code is not None:
            dialect.note_removed_name("skip_exit_code")
            skip_on_exit_code = skip_exit_code
        if xcom_push is not None:
            dialect.note_removed_name("xcom_push")
            kwargs["do_xcom_push"] = xcom_push
        super().__init__(**kwargs)
        self.bash_command = bash_command
        # A script's name is replaced by its text before the task runs.
        self._unrendered_bash_command = bash_command
        self.env = env
        self.append_env = append_env
        self.output_encoding = output_encoding
        self.skip_on_exit_code = exit_codes(skip_on_exit_code)
        self.cwd = cwd
        self.output_processor = output_processor

    @cached_property
    def subprocess_hook(self) -> SubprocessHook:
        return SubprocessHook()

    def get_env(self, context: Context) -> dict[str, Any]:
        inherited = os.environ if self.env is None or self.append_env else {}
        return {**inherited, **(self.env or {}), **context_to_airflow_vars(context, in_env_var_format=True)}

    def execute(self, context: Context) -> Any:
        if not isinstance(self.bash_command, str):
            raise AirflowException(f"bash_command must be a string, not {self.bash_command!r}")
        if self.cwd is not None and not os.path.isdir(self.cwd):
            raise AirflowException(f"cwd {os.fspath(self.cwd)!r} is not a folder")
        env = self.get_env(context)
        for name, value in env.items():
            if not isinstance(value, str | bytes | os.PathLike):
                raise AirflowException(f"env[{name!r}] must be a string, not {value!r}")
        result = (
            self._run_script(env) if self._is_script() else self._run_bash(["-c", self.bash_command], env, self.cwd)
        )
        if result.exit_code in self.skip_on_exit_code:
            raise AirflowSkipException(f"the command exited with status {result.exit_code}, which means skip")
        if result.exit_code != 0:
            raise AirflowException(f"the command exited with status {result.exit_code}")
        return self.output_processor(result.output)

    def _is_script(self) -> bool:
        given = self._unrendered_bash_command
        return isinstance(given, str) and given.endswith(tuple(self.template_ext))

    def _run_script(self, env: dict[str, Any]) -> SubprocessResult:
        """From a file, so that its text, which may hold secrets and be of any length, is on no command line."""
        version = self.dag.dialect if self.has_dag() else 3
        with working_directory(self.cwd) as cwd:
            is_in_cwd = dialect.switch("scripts_are_in_the_working_folder", version) and os.access(cwd, os.W_OK)
            with script_file(self.bash_command, cwd if is_in_cwd else None) as path:
                return self._run_bash([os.path.basename(path) if is_in_cwd else path], env, cwd)

    def _run_bash(self, arguments: list[str], env: dict[str, Any], cwd: str | None) -> SubprocessResult:
        return self.subprocess_hook.run_command(
            command=[bash_program(), *arguments], env=env, output_encoding=self.output_encoding, cwd=cwd
        )

    def on_kill(self) -> None:
        self.subprocess_hook.send_sigterm()

    def native_form(self) -> dict[str, Any] | None:
        codes = self.skip_on_exit_code
        if not (
            runs_as_shipped(self)
            and self.output_processor is _unprocessed
            and self.output_encoding in ("utf-8", "utf8", "UTF-8")
            and is_text(self.bash_command)
            and is_optional_text(self.cwd)
            and (self.env is None or (type(self.env) is dict and is_text(*self.env, *self.env.values())))
            and isinstance(codes, list | tuple | set | frozenset)
            and all(type(code) is int for code in codes)
        ):
            return None
        # Jinja loads a field that ends like a script as a file.
        templates = (self.bash_command, self.cwd or "", *(self.env or {}).values())
        if any(text.endswith(tuple(self.template_ext)) for text in templates):
            return None
        return {
            "kind": "bash",
            "command": self.bash_command,
            "env": self.env,
            "append_env": bool(self.append_env),
            "cwd": self.cwd,
            "skip_exit_codes": sorted(codes),
            **({"is_script": True} if self._is_script() else {}),
        }
