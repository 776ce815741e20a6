"""The Windows halves of the modules one folder up."""
