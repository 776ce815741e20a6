"""Tools for testing a provider through a real `hostler serve` process. Needs the `testing` extra."""
