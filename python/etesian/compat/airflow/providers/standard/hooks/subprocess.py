from etesian.hooks.subprocess import SubprocessHook, SubprocessResult, working_directory

__all__ = ["SubprocessHook", "SubprocessResult", "working_directory"]
