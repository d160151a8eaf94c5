"""Running a command with its output in the task's log."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` is slow to import, and every DAG file comes here
import contextlib
import errno
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from etesian.hooks.base import BaseHook

if TYPE_CHECKING:
    from subprocess import Popen

# Where Bash looks for commands when it has no PATH.
_PATH_OF_BASH = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin:."


class SubprocessResult(NamedTuple):
    exit_code: int
    output: str


class NoRoomToStart(OSError):
    """A command was not started, for lack of processes, memory, descriptors or disk."""


_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT)

# Commands that an exception has cut off, each with the call that logs the rest of its output and awaits its exit.
# They are left to their TERM traps while the exception goes on to `on_kill`, and keep their files until they end.
_stopping: dict[int, Callable[[], object]] = {}
_their_files: list[contextlib.ExitStack] = []


def stopping_groups() -> list[int]:
    """The process groups that have been sent SIGTERM, and not yet been waited for."""
    return list(_stopping)


def wait_for_stopping_commands() -> None:
    while _stopping:
        # The error that cut it off may have come from its output.
        with contextlib.suppress(Exception):
            _stopping.popitem()[1]()
    while _their_files:
        with contextlib.suppress(OSError):
            _their_files.pop().close()


@contextlib.contextmanager
def command_files() -> Iterator[contextlib.ExitStack]:
    """Holds temporary files for a command. One that is cut off keeps them until it has ended."""
    with contextlib.ExitStack() as files:
        try:
            yield files
        except BaseException:
            if _stopping:
                _their_files.append(files.pop_all())
            raise


@contextlib.contextmanager
def _starting(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _SHORTAGES:
            raise
        raise NoRoomToStart(error.errno, f"cannot {what}: {error.strerror}") from None


@contextlib.contextmanager
def script_file(text: str, folder: str | None) -> Iterator[str]:
    """The path of a file with this text, which only our user can read. With no `folder` it is in the temporary one."""
    import tempfile

    with command_files() as files:
        with _starting("make a file for the script"):
            file = files.enter_context(tempfile.NamedTemporaryFile(dir=folder, suffix=".sh"))  # noqa: SIM115
            file.write(os.fsencode(text))
            file.flush()
        yield file.name


@contextlib.contextmanager
def working_directory(cwd: str | None = None) -> Iterator[str]:
    """`cwd`, or else an empty folder that is removed afterwards."""
    import tempfile

    with command_files() as files:
        if cwd is None:
            with _starting("make a folder for the command"):
                cwd = files.enter_context(tempfile.TemporaryDirectory(prefix="airflowtmp"))
        yield cwd


def with_airflow_command(env: Mapping[str, str] | None, folder: str | None = None) -> Mapping[str, str] | None:
    """Keeps `airflow` etesian's in a command's own environment, as src/process/airflow_command.cpp does."""
    if env is None or not (folder := folder or os.environ.get("ETESIAN_BIN")):
        return env
    guards = {"BASH_ENV": f"{folder}/bash_env", "AIRFLOW__CORE__UNIT_TEST_MODE": ""}
    result = {"PATH": _PATH_OF_BASH, "PYTHONPATH": "", **guards, **env, "ETESIAN_BIN": folder}
    for name in ("PATH", "PYTHONPATH"):
        entries = os.fsdecode(result[name]).split(":") if result[name] else []
        result[name] = ":".join([folder, *(entry for entry in entries if entry != folder)])
    return result


class SubprocessHook(BaseHook):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sub_process: Popen[bytes] | None = None
        self._terminated: Popen[bytes] | None = None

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
        with working_directory(cwd) as folder:
            # A group of its own lets us signal all of it; staying in the attempt's session lets the engine find it.
            with _starting(f"start {command[0]}"):
                child = Popen(command, stdout=PIPE, stderr=STDOUT, cwd=folder, env=env, preexec_fn=os.setpgrp)
            self.sub_process = child
            try:
                result = self._follow(child, output_encoding)
            except BaseException:
                self.send_sigterm()
                _stopping[child.pid] = lambda: self._follow(child, output_encoding)
                raise
        self.log.info("Command exited with return code %s", result.exit_code)
        return result

    def _follow(self, child: Popen[bytes], encoding: str) -> SubprocessResult:
        assert child.stdout is not None
        last_line = ""
        if not child.stdout.closed:
            for line in child.stdout:
                last_line = line.decode(encoding, "backslashreplace").rstrip()
                self.log.info("%s", last_line)
            child.stdout.close()
        return SubprocessResult(child.wait(), last_line)

    def send_sigterm(self) -> None:
        """Only once for each command, since a second signal would end what its TERM trap runs."""
        # Once the child has been reaped, its id may belong to someone else.
        if self.sub_process and self.sub_process is not self._terminated and self.sub_process.returncode is None:
            self._terminated = self.sub_process
            # The engine deals with a command that has become another user's.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.sub_process.pid, _signal.SIGTERM)
