"""A function that only one platform calls."""

import sys


def home_on_windows():
    from win32com.shell import shell

    return shell


home = home_on_windows if sys.platform == "win32" else None
