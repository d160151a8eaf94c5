"""Running a command with its output in the task's log."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from etesian.hooks.base import BaseHook

if TYPE_CHECKING:
    from subprocess import Popen

# Where Bash looks for commands when it has no PATH.
_PATH_OF_BASH = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin:."


class SubprocessResult(NamedTuple):
    exit_code: int
    output: str


@contextlib.contextmanager
def working_directory(cwd: str | None = None) -> Iterator[str]:
    """`cwd`, or else an empty folder that is removed afterwards."""
    import tempfile

    with contextlib.nullcontext(cwd) if cwd is not None else tempfile.TemporaryDirectory(prefix="airflowtmp") as folder:
        yield folder


def with_airflow_command(env: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """Keeps `airflow` etesian's in a command's own environment, as src/process/airflow_command.cpp does."""
    if env is None or not (folder := os.environ.get("ETESIAN_BIN")):
        return env
    result = {"PATH": _PATH_OF_BASH, "PYTHONPATH": "", **env, "ETESIAN_BIN": folder}
    for name in ("PATH", "PYTHONPATH"):
        entries = os.fsdecode(result[name]).split(":") if result[name] else []
        result[name] = ":".join([folder, *(entry for entry in entries if entry != folder)])
    return result


class SubprocessHook(BaseHook):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sub_process: Popen[bytes] | None = None

    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
    ) -> SubprocessResult:
        """Waits for both the exit and the end of output. The result's `output` is the last line, right-stripped."""
        from subprocess import PIPE, STDOUT, Popen

        self.log.info("Running command: %s", command)
        env = with_airflow_command(env)
        last_line = ""
        with working_directory(cwd) as folder:
            # A group of its own lets us signal all of it; staying in the attempt's session lets the engine find it.
            child = Popen(command, stdout=PIPE, stderr=STDOUT, cwd=folder, env=env, preexec_fn=os.setpgrp)
            self.sub_process = child
            assert child.stdout is not None
            try:
                with child.stdout:
                    for line in child.stdout:
                        last_line = line.decode(output_encoding, "backslashreplace").rstrip()
                        self.log.info("%s", last_line)
                exit_code = child.wait()
            except BaseException:
                self.send_sigterm()
                raise
        self.log.info("Command exited with return code %s", exit_code)
        return SubprocessResult(exit_code, last_line)

    def send_sigterm(self) -> None:
        # Once the child has been reaped, its id may belong to someone else.
        if self.sub_process is not None and self.sub_process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.sub_process.pid, signal.SIGTERM)
