"""The commands that only read files. One counts as a read only if each of its options is known to be harmless."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple


class Reading(NamedTuple):
    paths: list[str]
    depth: Literal["itself", "visible", "all"] = "itself"


class _Options(NamedTuple):
    flags: str
    """Letters that take no value."""
    valued: str = ""
    long_flags: str = ""
    long_valued: str = ""


_DIGITS = "0123456789"
_SEARCH_FLAGS = "line-number ignore-case fixed-strings word-regexp invert-match count files-with-matches only-matching"
_SEARCH_VALUED = "regexp max-count context after-context before-context"
_OPTIONS = {
    "cat": _Options("AbeEnstTuv"),
    "cut": _Options("sn", "bcdf"),
    "grep": _Options(
        "abcEFGhHiIlLnoPqrsvwxzZ",
        "ABCem",
        f"{_SEARCH_FLAGS} recursive",
        f"{_SEARCH_VALUED} include exclude exclude-dir",
    ),
    "head": _Options(f"qv{_DIGITS}", "cn", "", "lines bytes"),
    "ls": _Options("1aAdFghiklnoprRsStU"),
    "nl": _Options("", "binsvw"),
    "pwd": _Options("LP"),
    "rg": _Options(
        "0acFHiIlnNopPqsSuUvwx",
        "ABCdegmMtT",
        f"{_SEARCH_FLAGS} files hidden no-ignore no-heading no-messages smart-case multiline json with-filename",
        f"{_SEARCH_VALUED} glob iglob type type-not max-depth max-columns color sort",
    ),
    "sed": _Options("nE", "e"),
    "sort": _Options("bdfghnruV", "kt"),
    "stat": _Options("t", "c"),
    "tail": _Options(f"qv{_DIGITS}", "cn", "", "lines bytes"),
    "tr": _Options("cds"),
    "uniq": _Options("cdiu"),
    "wc": _Options("clLmw"),
}
_FIND_FLAGS = {"-print", "-print0", "-prune", "-empty", "-not", "!", "-o", "-or", "-a", "-and", "(", ")"}
_FIND_VALUED = {"-name", "-iname", "-path", "-ipath", "-type", "-maxdepth", "-mindepth", "-size", "-mtime", "-mmin"}
_PRINTS_LINES = re.compile(r"(\s*+(\d++|\$)(,(\d++|\$))?p\s*+(;|$))++")

READERS = {*_OPTIONS, "find"}


def reading_of(program: str, args: Sequence[str]) -> Reading | None:
    """What the command reads. None if it may do anything else."""
    if program == "find":
        return _find(args)
    if program not in _OPTIONS or not (parsed := _parse(_OPTIONS[program], args)):
        return None
    options, operands, late_values = parsed
    names = {name for name, _ in options}
    if program in ("grep", "rg", "sed") and "files" not in names:
        scripts = [value for name, value in options if name in ("e", "regexp")]
        if not scripts:
            scripts, operands = operands[:1], operands[1:]
        if program == "sed" and not all(map(_PRINTS_LINES.fullmatch, scripts)):
            return None
    if program == "uniq" and len(operands + late_values) > 1:  # The second is a file to write.
        return None
    if program == "tr":
        return Reading([])
    if program in ("ls", "pwd") or "files" in names:
        return Reading((operands or ["."]) + late_values)
    if program == "rg":
        # A glob or a type can select hidden files too.
        hidden = names & {"hidden", "u", "g", "glob", "iglob", "t", "type"}
        return Reading((operands or ["."]) + late_values, "all" if hidden else "visible")
    if program == "grep" and names & {"r", "recursive"}:
        return Reading((operands or ["."]) + late_values, "all")
    return Reading([operand for operand in operands if operand != "-"] + late_values)


def _parse(known: _Options, args: Sequence[str]) -> tuple[list[tuple[str, str]], list[str], list[str]] | None:
    """The options, the operands, and the values of options after an operand, which BSD's tools take for files."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    late_values: list[str] = []
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            operands += rest
            break
        if arg == "-" or not arg.startswith("-"):
            operands.append(arg)
            continue
        if arg.startswith("--"):
            name, equals, value = arg[2:].partition("=")
            takes_value = name in known.long_valued.split()
            if not takes_value and (equals or name not in known.long_flags.split()):
                return None
            needs_value = takes_value and not equals
        else:
            after_flags = arg[1:].lstrip(known.flags)
            options += [(letter, "") for letter in arg[1 : len(arg) - len(after_flags)]]
            name, value = after_flags[:1], after_flags[1:]
            if name not in known.valued:
                return None
            needs_value = bool(name) and not value
        if needs_value:
            value = next(rest, "")
            late_values += [value] if operands else []
        options.append((name, value))
    return options, operands, late_values


def _find(args: Sequence[str]) -> Reading | None:
    folders = next((at for at, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    rest = iter(args[folders:])
    for arg in rest:
        if arg in _FIND_VALUED:
            next(rest, "")
        elif arg not in _FIND_FLAGS:
            return None
    return Reading(list(args[:folders]) or ["."])
