from getpass import getuser

from etesian.shims.small_utils import IS_WINDOWS, is_terminal_support_colors, is_tty

__all__ = ["IS_WINDOWS", "getuser", "is_terminal_support_colors", "is_tty"]
