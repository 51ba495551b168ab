"""What goes wrong, in the command's words."""


class Error(Exception):
    """Bad input, a bad request or a run that cannot finish. The message names the place, the cause and a fix."""

    __module__ = "stagesim"
