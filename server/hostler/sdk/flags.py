"""Reads `custom_args`."""

from collections.abc import Collection, Sequence

from hostler.protocol import Notice, Problem

from .helpers import ignored


def values_of(args: Sequence[str], *flags: str) -> list[str]:
    """What each use of these flags is given, after `=` or as the next word."""
    values = []
    for arg, next_word in zip(args, [*args[1:], ""], strict=False):
        flag, equals, value = arg.partition("=")
        if flag in flags:
            values.append(value if equals else next_word)
    return values


def without_flags(args: Sequence[str], *, bare: Collection[str] = (), valued: Collection[str] = ()) -> list[str]:
    """Drops flags. One of `valued` takes with it an `=value`, or the next word unless that is a flag."""
    kept = []
    value_may_follow = False
    for arg in args:
        is_value = value_may_follow and not arg.startswith("-")
        value_may_follow = arg in valued
        if not (is_value or arg in bare or arg.partition("=")[0] in valued):
            kept.append(arg)
    return kept


def overridden(setting: str, value: object, args: Sequence[str], *flags: str) -> list[Notice]:
    """A notice, if one of these flags gives a setting another value."""
    other = _other_value(value, args, flags)
    return [ignored(f"{setting} is ignored: custom_args sets it to {other}.")] if other else []


def contradicted(field: str, value: object, args: Sequence[str], *flags: str) -> list[Problem]:
    """For `Provider.check`: a problem, if one of these flags contradicts a field that restricts the agent."""
    other = _other_value(value, args, flags)
    message = f"This sets {field} to {other}, but provider_config.{field} is {value}. Remove one of them."
    return [Problem(path="/custom_args", message=message)] if other else []


def _other_value(value: object, args: Sequence[str], flags: Sequence[str]) -> str | None:
    given = values_of(args, *flags)
    return given[-1] if value and given and given[-1] != str(value) else None
