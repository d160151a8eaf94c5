"""Helpers of `airflow.utils` and `airflow.security` for the machine, its files and its processes."""

from __future__ import annotations

import os
import socket
from collections.abc import Sequence
from typing import Any

from etesian.config.configuration import conf
from etesian.exceptions import AirflowException


def get_hostname() -> str:
    chosen = conf.getimport("core", "hostname_callable", fallback=None)
    return str((chosen or socket.getfqdn)())


def get_host_ip_address() -> str:
    return socket.gethostbyname(socket.getfqdn())


def get_fqdn(hostname_or_ip: str | None = None) -> str:
    return socket.getfqdn(hostname_or_ip or "")


def get_components(principal: str | None) -> list[str] | None:
    """The name, instance and realm of a Kerberos principal."""
    return principal.replace("@", "/").split("/") if principal else None


def replace_hostname_pattern(components: Sequence[str], host: str | None = None) -> str:
    fqdn = get_hostname() if host in (None, "", "0.0.0.0") else str(host)
    return f"{components[0]}/{fqdn.lower()}@{components[2]}"


def mkdirs(path: str, mode: int) -> None:
    os.makedirs(path, mode, exist_ok=True)


def get_random_string(length: int = 8, choices: str | None = None) -> str:
    import random
    import string

    return "".join(random.choices(choices or string.ascii_letters + string.digits, k=length))


def execute_in_subprocess(cmd: list[str], cwd: str | None = None, env: dict[str, Any] | None = None) -> None:
    from subprocess import CalledProcessError

    from etesian.hooks.subprocess import SubprocessHook

    if status := SubprocessHook().run_command(cmd, env, cwd=cwd or os.getcwd()).exit_code:
        raise CalledProcessError(status, cmd)


def uncompress_file(input_file_name: str, file_extension: str, dest_dir: str) -> str:
    """The name of a new file in `dest_dir`."""
    import bz2
    import gzip
    import shutil
    import tempfile

    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(file_extension.lower())
    if opener is None:
        raise AirflowException(f"only .gz and .bz2 files can be uncompressed, not {file_extension}")
    with opener(input_file_name) as packed, tempfile.NamedTemporaryFile(dir=dest_dir, delete=False) as plain:
        shutil.copyfileobj(packed, plain)
    return plain.name
