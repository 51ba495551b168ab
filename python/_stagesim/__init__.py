"""The compiled part of stagesim, and its command. Private: import `stagesim`.

It is a package apart so that the command starts without importing Gymnasium and NumPy.
"""

import signal
import sys

from . import native


def main() -> int:
    """Runs the command line on this process's arguments, and returns its exit code."""
    # Python's handler would only note Ctrl-C, for after the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.command_line(["stagesim", *sys.argv[1:]])
