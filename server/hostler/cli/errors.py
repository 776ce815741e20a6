class Failure(Exception):
    """Ends a command with its message on stderr and exit code 1."""


class CtrlC(Exception):
    """It was pressed at a prompt, on an empty line."""


def first(error: BaseException) -> BaseException:
    return first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
