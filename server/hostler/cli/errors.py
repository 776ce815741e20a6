class Failure(Exception):
    """Ends a command with its message on stderr and exit code 1."""
