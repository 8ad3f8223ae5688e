"""``python -m orbitmi``."""

import sys

from orbitmi._cli import main

if __name__ == "__main__":
    sys.exit(main())
