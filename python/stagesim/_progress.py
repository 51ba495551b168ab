"""Shows the progress line of a long call. The compiled module calls it."""

import shutil
import sys
from collections.abc import Callable


def start() -> Callable[[str], None]:
    """Returns a function that shows a line in the place of the last. An empty line leaves no trace."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        output = sys.modules["IPython.display"].DisplayHandle()
        draws = iter([output.display])

        def draw(line: str) -> None:
            next(draws, output.update)({"text/plain": line}, raw=True)
    else:

        def draw(line: str) -> None:
            if sys.stderr and sys.stderr.isatty():
                # A line that wraps could not be drawn over.
                width = shutil.get_terminal_size().columns - 1
                print(f"\r{line:{width}.{width}}", end="\r", file=sys.stderr, flush=True)

    last = ""

    def show(line: str) -> None:
        nonlocal last
        if line != last:
            last = line
            draw(line)

    return show
