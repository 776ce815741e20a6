"""Keeps an isolated agent from making the user's own git run a command.

What git obeys when a sandbox starts is mounted read-only. No mount can forbid a name, so what comes later is disarmed.
"""

from .watch import GitWatch, Protection, git_stamp

__all__ = ["GitWatch", "Protection", "git_stamp"]
