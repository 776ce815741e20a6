import sys

# `python -m` would look for each later import in the current folder first, where an agent may have put one.
if not sys.flags.safe_path:
    del sys.path[0]

from hostler.cli import main

main()
