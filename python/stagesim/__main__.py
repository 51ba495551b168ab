"""`python -m stagesim` is the `stagesim` command."""

import sys

from _stagesim import main

if __name__ == "__main__":
    sys.exit(main())
