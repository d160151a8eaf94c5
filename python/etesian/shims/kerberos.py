"""Getting a Kerberos ticket from a keytab, as Spark's hook does before it asks YARN to kill a job."""

from __future__ import annotations

import logging
import subprocess
import time
from pathlib import Path

from etesian.config.configuration import conf
from etesian.shims.system import get_hostname

_log = logging.getLogger(__name__)


def get_kerberos_principal(principal: str | None) -> str:
    return principal or conf.get_mandatory_value("kerberos", "principal").replace("_HOST", get_hostname())


def renew_from_kt(principal: str | None, keytab: str, exit_on_fail: bool = True) -> int:
    """Returns the status of `kinit`. With `exit_on_fail`, a failure ends the process."""
    cache = conf.get_mandatory_value("kerberos", "ccache")
    status = _kinit(
        "-f" if conf.getboolean("kerberos", "forwardable") else "-F",
        "-a" if conf.getboolean("kerberos", "include_ip") else "-A",
        *("-r", f"{conf.getint('kerberos', 'reinit_frequency')}m"),
        *("-k", "-t", keytab, "-c", cache, get_kerberos_principal(principal)),
    )
    # Older Java cannot read a cache that has this entry. A renewal drops it, but not within the ticket's first second.
    if status == 0 and b"X-CACHECONF:" in Path(cache).read_bytes():
        time.sleep(1.5)
        status = _kinit("-c", cache, "-R")
    if status and exit_on_fail:
        raise SystemExit(status)
    return status


def _kinit(*arguments: str) -> int:
    command = [conf.get_mandatory_value("kerberos", "kinit_path"), *arguments]
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if ended.returncode:
        _log.error("%s ended with status %d: %s", " ".join(command), ended.returncode, ended.stdout)
    return ended.returncode
