from etesian.shims.processes import (
    execute_in_subprocess_with_kwargs,
    kill_child_processes_by_pids,
    reap_process_group,
    set_new_process_group,
)
from etesian.shims.system import execute_in_subprocess
from etesian.utils.process import patch_environ

__all__ = [
    "execute_in_subprocess",
    "execute_in_subprocess_with_kwargs",
    "kill_child_processes_by_pids",
    "patch_environ",
    "reap_process_group",
    "set_new_process_group",
]
