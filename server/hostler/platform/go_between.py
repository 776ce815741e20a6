"""Starts a command and exits, which leaves the command without a parent: python -I -S go_between.py COMMAND..."""

import os
import signal
import sys

if __name__ == "__main__":
    if sys.platform == "win32":
        import subprocess

        subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2, close_fds=False)
    else:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        if os.fork() == 0:
            os.execv(sys.argv[1], sys.argv[1:])
