"""Disarms what a sandbox has left, when its server was killed. Usage: python -m hostler.isolation.git RECORD"""

import sys
from pathlib import Path

import trio

from .records import finish_after_kill

trio.run(trio.to_thread.run_sync, finish_after_kill, Path(sys.argv[1]))
