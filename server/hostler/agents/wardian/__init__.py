"""Wardian's agent state file, in both directions."""

from .export import export_entry
from .home import WardianHome, read_state
from .load import Loaded, flat_keys, load_state

__all__ = ["Loaded", "WardianHome", "export_entry", "flat_keys", "load_state", "read_state"]
