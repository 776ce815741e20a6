class Failure(Exception):
    """Ends a command with its message on stderr and exit code 1."""


class CtrlC(Exception):
    """Ctrl-C was pressed at a prompt, on an empty line."""


def first_error(error: BaseException) -> BaseException:
    return first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
