"""A sensor that asks a Bash command."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from etesian.exceptions import AirflowFailException
from etesian.hooks.subprocess import SubprocessHook, script_file, working_directory
from etesian.operators.bash import bash_program
from etesian.sensors.base import BaseSensorOperator

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class BashSensor(BaseSensorOperator):
    """Waits for exit status 0. With `retry_exit_code`, any third status fails it for good."""

    template_fields: Sequence[str] = ("bash_command", "env")

    def __init__(
        self,
        *,
        bash_command: str,
        env: dict[str, str] | None = None,
        output_encoding: str = "utf-8",
        retry_exit_code: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.env = env
        self.output_encoding = output_encoding
        self.retry_exit_code = retry_exit_code

    def poke(self, context: Context) -> bool:
        # From a file, or `pgrep -f` would find the command itself.
        with working_directory() as cwd, script_file(self.bash_command, cwd) as path:
            self.log.info("Poking with: %s", self.bash_command)
            status = SubprocessHook().run_command([bash_program(), path], self.env, self.output_encoding, cwd).exit_code
        if status != 0 and self.retry_exit_code not in (None, status):
            raise AirflowFailException(f"the command exited with status {status}, which is not retry_exit_code")
        return status == 0
