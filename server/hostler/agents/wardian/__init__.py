"""Wardian's agent state file, in both directions."""

from .export import export_entry
from .importer import import_state
from .load import flat_keys

__all__ = ["export_entry", "flat_keys", "import_state"]
