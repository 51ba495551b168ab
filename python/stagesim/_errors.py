"""What goes wrong, in the command's words."""

import inspect
import warnings
from collections.abc import Iterable


class Error(Exception):
    """Bad input, a bad request or a run that cannot finish. The message names the place, the cause and a fix."""

    __module__ = "stagesim"


class InputWarning(UserWarning):
    """Something in the input or the settings was doubtful, damaged or ignored."""

    __module__ = "stagesim"


def warn(lines: Iterable[str]) -> None:
    """Puts each warning down to the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for line in lines:
        warnings.warn(line, InputWarning, stacklevel=level)
