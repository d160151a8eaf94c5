"""Running etesian as process 1, as a container does."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest


def as_pid_1():
    """What to put before the command. The test is skipped where that cannot be done."""
    as_root = [] if os.getuid() == 0 else ["--map-root-user"]
    unshare = ["unshare", *as_root, "--pid", "--fork", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("needs a process namespace of its own")
    return unshare


def children_of(parent):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                found.append(int(stat.parent.name))
    return found
