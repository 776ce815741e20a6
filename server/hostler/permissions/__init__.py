"""Decides a provider's requests from an agent's `permissions`. It reads the file system, and changes nothing."""

from .globs import absolute_glob
from .places import Places, places_of
from .policy import Verdict, decide, suggest
from .validation import problems

__all__ = ["Places", "Verdict", "absolute_glob", "decide", "places_of", "problems", "suggest"]
