"""The built-in providers. Each registers through the same entry point as a plug-in."""
